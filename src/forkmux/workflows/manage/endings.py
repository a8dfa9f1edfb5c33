"""What follows the end of a run: the record, the way back up, and our copy of the history."""

import signal
import time
from contextlib import suppress

from forkmux.core import App, accounts
from forkmux.core.conversations import Snapshot, sightings, successors, transcripts
from forkmux.core.runs import command_output, focus, labels, opening, panes, resumed_roots, tidy
from forkmux.model import ForkmuxError, NamedTuple
from forkmux.model.conversation import Conversation, Ending, Kind, Place, Run
from forkmux.store import started
from forkmux.system import log, tmux

_EARLY = 10  # seconds within which an end counts as one at the start
_RECENT_ROOTS = 3  # in one folder, by when they were last forked
_INTERRUPTED = (-signal.SIGINT, 128 + signal.SIGINT)  # Ctrl-C is a way of leaving


class ExitReport(NamedTuple):
    run: Run | None = None
    crash: str | None = None  # if set, the pane stays and shows this


def conclude(app: App, run_id: str, reason: str, exit_code: int) -> ExitReport:
    """Runs in the run's own pane. `reason` is an Ending, or "exited"."""
    pane = _own_pane(app, run_id)
    run = app.runs.get(run_id)
    if not run and started.take_stop(run_id) and reason == "exited":
        reason = Ending.STOPPED
    ending = _ending(app, reason, exit_code, pane)
    conversation = app.conversations.get(run.conversation) if run else None
    crash = f"It {_death(exit_code)}." if ending is Ending.FAILED else None
    if ending is not Ending.LOST and (not run or run.place is Place.PANE):
        labels.tidy(app, app.tmux, pane.id if pane else None)
    if not run:
        if ending is not Ending.LOST:
            started.ended(run_id)
            sightings.note_end_of_pane(app, run_id)
        _save_root_here(app)
        return ExitReport(crash=crash)
    early = time.time() - run.started < _EARLY
    lines = None
    if pane and (crash or (early and ending is Ending.LEFT)):
        lines = panes.last_lines(app, pane)
    if conversation and conversation.command is not None:
        with suppress(OSError):  # its end must be recorded on a full disk too
            command_output.keep(app, conversation.id, pane)
    app.runs.end(run.id, ending, exit_code, lines)
    log.write("run ended", run=run.id, conversation=run.conversation, ending=ending, code=exit_code)
    if not conversation:
        return ExitReport(run, crash)
    if conversation.kind is Kind.ROOT and ending is not Ending.LOST:
        resumed_roots.look_out(app)
    if ending is Ending.LEFT and pane:
        _leave(app, conversation, run, pane)
    agent = accounts.recorded_agent(app, conversation)
    transcripts.try_to_save(app, conversation, agent)
    if not crash:
        return ExitReport(run)
    crash = f"{conversation.name} {_death(exit_code)}."
    if run.place is Place.PANE and not early:  # a child's pane always closes, so say it elsewhere
        app.notice(crash)
        return ExitReport(run)
    return ExitReport(run, f"{crash} `forkmux jump {conversation.name}` opens it again.")


def follow_root(app: App, run_id: str, root_process: str) -> None:
    """The process of a root that the user started has ended. If they left it, tidy this run."""
    run = app.runs.get(run_id)
    conversation = app.conversations.get(run.conversation) if run else None
    if not conversation:
        return
    resumed_roots.look_out(app)  # first, as tidying ends this process too
    if root_process != opening.NO_PROCESS:
        root = Snapshot(app).tree.root(conversation)
        resumed_roots.after_end(app, root, root_process, only_run=run_id)


def _own_pane(app: App, run_id: str) -> tmux.Pane | None:
    pane = app.tmux.pane(app.call.pane) if app.call.pane else None
    if pane is None or pane.run != run_id:
        return None
    try:  # it closes when we exit, whatever the user's tmux.conf says
        app.tmux.call("set-option", "-p", "-t", pane.id, "remain-on-exit", "off")
    except tmux.TmuxError:
        return None
    return pane


def _ending(app: App, reason: str, exit_code: int, pane: tmux.Pane | None) -> Ending:
    if reason != Ending.STOPPED and not pane and not app.tmux.sessions():
        return Ending.LOST  # whatever was noticed first, the cause was the server's end
    if reason != "exited":
        return Ending(reason)
    if not pane:
        return Ending.PANE_CLOSED
    return Ending.LEFT if exit_code in (0, *_INTERRUPTED) else Ending.FAILED


def _death(exit_code: int) -> str:
    if exit_code < 0:
        return f"was killed by signal {-exit_code} ({signal.strsignal(-exit_code)})"
    return f"exited with code {exit_code}"


def _leave(app: App, conversation: Conversation, run: Run, pane: tmux.Pane) -> None:
    if conversation.kind is Kind.ROOT:
        tidy.after_root_left(app, conversation)
        return
    parent = app.conversations.get(conversation.parent) if conversation.parent else None
    watching = [client for client in app.tmux.clients() if client.pane == pane.id]
    if not parent or run.place is Place.PANE or not watching:
        return
    app = app.serving(app.call._replace(client=watching[0].name))
    above = Snapshot(app).of(parent)
    heir = successors.successor_of(app, above)
    if heir and heir.id == conversation.id:  # the jump would open this one again
        return
    try:
        focus.jump(app, above)
    except ForkmuxError as error:
        app.notice(f"{error.cause} {error.hint}")


def _save_root_here(app: App) -> None:
    """An agent that `childmux` or a workspace started has ended. It may have become a root."""
    here = app.call.cwd
    roots = [c for c in app.conversations.all() if c.kind is Kind.ROOT and c.cwd == here]
    for root in sorted(roots, key=lambda root: root.settings_seen or 0)[-_RECENT_ROOTS:]:
        transcripts.try_to_save(app, root, accounts.recorded_agent(app, root))
