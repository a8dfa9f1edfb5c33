"""Who needs the user, and telling them once about a fork that they cannot see.

Whoever looks announces what it finds: `status`, the dashboard, or the watcher, a process that
lives only while some fork is at work out of sight.
"""

import time
from collections.abc import Iterable
from contextlib import closing
from enum import StrEnum
from threading import Thread

from forkmux.agents import Ability
from forkmux.core import App
from forkmux.core.conversations import ConversationState, Snapshot, limits, transcripts
from forkmux.core.conversations.snapshot import look_again
from forkmux.core.delivery import deliver
from forkmux.model import ForkmuxError
from forkmux.model.attention import Reason
from forkmux.model.conversation import Conversation, Kind, Status
from forkmux.store import notifications as stored
from forkmux.store.notifications import Stage
from forkmux.system import programs
from forkmux.system.desktop import windows

_PAUSE = 1  # seconds between the watcher's looks
_MOST_IDLE_LOOKS = 120  # looks at forks of which none is at work, after which it gives up
_RETRY = 10  # seconds between two questions to a host that gives no answer
_LONGEST_SILENCE = 3600  # seconds after which it gives up on such a host


class Event(StrEnum):
    FINISHED = "finished"
    WAITING = "waiting"
    FAILED = "failed"
    LIMITED = "limited"
    CONTINUED = "continued"  # by `on_limit`


_WORDS = {
    Event.FINISHED: "has finished",
    Event.WAITING: "waits for you",
    Event.FAILED: "failed",
    Event.LIMITED: "is at its usage limit",
}


def expect_answer(app: App, state: ConversationState) -> None:
    """Call once it has been sent a message. A short turn could be over before anyone looks."""
    is_observed = state.remote or (state.pane and state.agent.can(Ability.STATUS))
    if not (_is_fork(state) and is_observed) or _in_sight(state):
        return
    stored.move(app.database, state.conversation.id, None, Stage.PROMPTED)
    if _has_audience(app, state):
        programs.detach(programs.own("forkmux.runtime.lookout"))


def announce(app: App, states: Iterable[ConversationState]) -> None:
    stages = stored.stages(app.database)
    for state in filter(_is_fork, states):
        old = stages.get(state.conversation.id)
        new, event = _judge(app, state, old)
        if new is old or (event and not _has_audience(app, state)):
            continue  # with nobody to tell, it keeps until a client attaches
        if stored.move(app.database, state.conversation.id, old, new) and event:
            tell(app, state, event, f"{state.name} {_WORDS[event]}")


def keep_watch(app: App) -> None:
    """The watcher's whole life."""
    states = {state.conversation.id: state for state in Snapshot(app).all()}
    announce(app, states.values())
    # Asked again once the lock is free, as another watcher may just have left its fork to us.
    while _owed(app):
        with app.lock("lookout", wait=False) as is_ours:
            if not is_ours or not _watch(app, states):
                return


def _watch(app: App, states: dict[str, ConversationState]) -> bool:
    """True once nothing is owed, and False if there is no point in staying."""
    quiet, hosts = 0, _Hosts(app)
    while owed := _owed(app):
        if not states.keys() >= set(owed):
            states = {state.conversation.id: state for state in Snapshot(app).all()}
        watched = [states[key] for key in owed if key in states]
        hosts.ask(watched)
        watched = [_as_now(app, state) for state in watched]
        states.update((state.conversation.id, state) for state in watched)
        announce(app, watched)
        quiet = 0 if any(map(_may_be_at_work, watched)) else quiet + 1
        if quiet > _MOST_IDLE_LOOKS or not any(_has_audience(app, state) for state in watched):
            return False
        time.sleep(_PAUSE)
    return True


class _Hosts:
    """Each is asked in a thread, so that one which is down delays no other fork's news."""

    def __init__(self, app: App) -> None:
        self._call, self._config = app.call, app.config
        self._threads: dict[str, Thread] = {}

    def ask(self, states: Iterable[ConversationState]) -> None:
        forks = [state.conversation for state in states if state.remote]
        for host in {fork.host or "" for fork in forks}:
            if host not in self._threads or not self._threads[host].is_alive():
                there = [fork for fork in forks if fork.host == host]
                self._threads[host] = Thread(target=self._ask, args=[there], daemon=True)
                self._threads[host].start()

    def _ask(self, forks: list[Conversation]) -> None:
        from forkmux.core.hosts import polling, reports

        with closing(App(self._call, self._config)) as app:
            polling.look(app, forks)
            is_down = not reports.of(app, forks[0]).is_current
        time.sleep(_RETRY if is_down else 0)


def _as_now(app: App, state: ConversationState) -> ConversationState:
    if not state.remote:
        return look_again(app, state)
    from forkmux.core.conversations import remote

    return remote.state_of(app, app.conversations.get(state.conversation.id) or state.conversation)


def _may_be_at_work(state: ConversationState) -> bool:
    if state.remote and not state.remote.is_current:
        return time.time() - (state.remote.seen or 0) < _LONGEST_SILENCE
    return state.status is Status.BUSY


def _owed(app: App) -> list[str]:
    return [key for key, stage in stored.stages(app.database).items() if stage is not Stage.TOLD]


def _judge(
    app: App, state: ConversationState, stage: Stage | None
) -> tuple[Stage | None, Event | None]:
    if _in_sight(state):
        return Stage.TOLD if state.status is Status.WAITING else None, None
    if state.remote:
        return _judge_report(app, state, stage)
    is_news = state.is_open and (stage is not None or state.status.is_mid_turn)
    if is_news and limits.of(app, state) and not _is_trying_again(app, state, stage):
        # With `on_limit`, that tells what it does, and the end of the work is still to come.
        return (Stage.PROMPTED, None) if app.config.on_limit else (Stage.TOLD, Event.LIMITED)
    if state.status is Status.WAITING:
        return Stage.TOLD, Event.WAITING
    if state.status is Status.BUSY:
        return Stage.WORKING, None
    if state.status is Status.UNKNOWN:
        return stage, None
    if stage in (None, Stage.TOLD) or state.status is Status.CLOSED:
        return None, None
    if state.status is Status.FAILED:
        return None, Event.FAILED
    return (None, Event.FINISHED) if _has_finished(app, state, stage) else (stage, None)


def _judge_report(
    app: App, state: ConversationState, stage: Stage | None
) -> tuple[Stage | None, Event | None]:
    """A host has done the judging. Its report is read again, as it must not predate `stage`."""
    from forkmux.core.hosts import reports

    report, _, is_current = reports.of(app, state.conversation)
    if report is None or not is_current or report.status is Status.UNKNOWN:
        return stage, None
    reason = report.attention.reason.value if report.attention else None
    if reason in (Event.WAITING, Event.LIMITED) and (stage or report.status.is_mid_turn):
        return Stage.TOLD, Event(reason)
    if report.is_mid_turn:
        return Stage.WORKING, None
    # Its dialog has been answered, and the rest of the turn has passed while nobody could ask.
    if stage is Stage.TOLD and reason == Reason.DONE and not state.pane:
        return None, Event.FINISHED
    if stage in (None, Stage.TOLD) or report.status is Status.CLOSED:
        return None, None
    return None, Event.FAILED if reason == Event.FAILED else Event.FINISHED


def _is_trying_again(app: App, state: ConversationState, stage: Stage | None) -> bool:
    return stage is Stage.PROMPTED and bool(deliver.pending(app, state.conversation.id))


def _has_finished(app: App, state: ConversationState, stage: Stage | None) -> bool:
    """An agent is also idle in the moment between getting a message and starting on it."""
    if deliver.pending(app, state.conversation.id):
        return False
    if stage is Stage.WORKING:
        return True
    turns = transcripts.turns_if_readable(app, state)
    return bool(turns and turns[-1].steps) and not deliver.failed(app, state.conversation.id)


def _is_fork(state: ConversationState) -> bool:
    return state.conversation.kind is not Kind.ROOT


def _in_sight(state: ConversationState) -> bool:
    return state.pane is not None and state.pane.in_sight


def _has_audience(app: App, state: ConversationState) -> bool:
    if app.config.notify == "desktop" or app.config.notify_command:
        return True
    server = state.pane.server if state.pane else app.tmux
    return app.config.notify == "tmux" and bool(server.clients())


def tell(app: App, state: ConversationState, event: Event, message: str) -> None:
    line = message
    if command := app.config.notify_command:
        key = state.conversation.id
        about = {"NAME": state.name, "ID": key, "EVENT": event, "MESSAGE": message}
        variables = {f"FORKMUX_{name}": value for name, value in about.items()}
        programs.detach(["sh", "-c", command], env={**app.environ, **variables})
    if app.config.notify == "desktop":
        try:
            windows.notify(message)
        except ForkmuxError as error:
            line += f" (no desktop notification: {error.cause})"
    if app.config.notify != "off":
        (state.pane.server if state.pane else app.tmux).tell(f"forkmux: {line}")
