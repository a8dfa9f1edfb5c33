"""Stopping and untying the run of a conversation."""

import signal
import time
from contextlib import suppress

from forkmux.core import App
from forkmux.core.conversations import ConversationState
from forkmux.core.conversations.settings import remember_settings
from forkmux.core.conversations.snapshot import open_runs
from forkmux.core.runs import panes
from forkmux.model import ForkmuxError
from forkmux.model.conversation import Ending, Place, Run
from forkmux.store import sightings, started
from forkmux.store.inbox import Roots
from forkmux.system import files, processes, waiting
from forkmux.system.tmux import Server

END_TIMEOUT = 30  # seconds


def ended(app: App, run: Run) -> Run | None:
    gone = not processes.identified(run.supervisor)
    now = app.runs.get(run.id)
    return now if now and (now.ended or gone) else None


def stop(app: App, *states: ConversationState, wait: bool = True) -> None:
    """End these conversations' programs, with all that they started. Their transcripts stay."""
    ending: list[processes.Process] = []
    for state in states:
        if state.conversation.host:
            from forkmux.core.runs import remote

            remote.stop(app, state.conversation)
        if state.tracked and state.instance:
            remember_settings(app, state)
        if state.run and (supervisor := supervisor_of(state.run)):
            supervisor.signal(signal.SIGUSR2)
            ending.append(supervisor)
        elif state.instance:
            _stop_users_own(app, state, state.instance.process)
    if wait and not waiting.until(lambda: not any(p.alive() for p in ending), END_TIMEOUT):
        raise ForkmuxError("A conversation did not stop in time.", "Look at its pane.")


def _stop_users_own(app: App, state: ConversationState, process: processes.Process) -> None:
    sightings.forget(process.identity)
    Roots(app.database).remove(process.identity)  # or the inbox would take this for a crash
    if state.tracked:  # so that its side quests do not take this for the user's leaving
        socket, now = (state.pane.server if state.pane else app.tmux).socket, time.time()
        run = Run(files.new_id(), state.conversation.id, Place.WINDOW, socket, now)
        app.runs.add(run._replace(supervisor=process.identity, ended=now, ending=Ending.STOPPED))
    if state.pane and state.pane.run and not app.runs.get(state.pane.run):
        with suppress(OSError):  # it must stop on a full disk too
            started.note_stop(state.pane.run)
    program = state.agent.observer.to_signal(process)
    program.signal(signal.SIGTERM)
    if not waiting.until(lambda: not process.alive(), 5):
        program.signal(signal.SIGKILL)
        process.signal(signal.SIGKILL)


def untie(app: App, run: Run | None) -> bool:
    """Let it outlive its owner. False if it would have anyway."""
    if not run or not run.tied or not (supervisor := supervisor_of(run)):
        return False
    supervisor.signal(signal.SIGUSR1)
    app.runs.update(run.id, tied=False)
    return True


def await_endings(app: App) -> None:
    """Let the runs that have just lost their pane record how they ended."""
    leaving = [run for run in open_runs(app) if run.pane]
    tags = {p.run for socket in {run.socket for run in leaving} for p in Server(socket).panes()}
    waiting.until(lambda: all(run.id in tags or ended(app, run) for run in leaving), END_TIMEOUT)


def close_crash_report(run: Run | None) -> None:
    """Close the pane that may still show how a run failed."""
    if run and run.ending is Ending.FAILED:
        panes.close(Server(run.socket), run.id)


def supervisor_of(run: Run) -> processes.Process | None:
    # It handles signals from the moment that it has read its launch file.
    waiting.until(lambda: not panes.launch_file(run.id).exists(), 5)
    return processes.identified(run.supervisor)
