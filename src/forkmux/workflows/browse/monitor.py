"""Following every conversation for as long as a screen is open, at little cost.

A snapshot reads every process, so one is made only when something suggests that the agents have
changed. Otherwise a poll is at most one tmux call, and a second look at the agents that had output.
"""

import time

from forkmux.core import App
from forkmux.core.attention import crashes
from forkmux.core.conversations import ConversationState, Snapshot, discovery, sightings
from forkmux.core.conversations.snapshot import observe_again
from forkmux.core.delivery import notifications
from forkmux.model import NamedTuple
from forkmux.model.conversation import Status, Tree
from forkmux.system import processes, tmux
from forkmux.workflows.browse.pane_watch import PaneWatch

_SNAPSHOT_EVERY = 120  # seconds
_RECENT = 4  # seconds after its last output in which an agent may still be saving its turn
_YOUNG = 5  # seconds in which a new process may still turn into an agent, as a wrapper does


class Sample(NamedTuple):
    states: dict[str, ConversationState]  # by the conversation's id
    tree: Tree
    panes: list[tmux.Pane]  # those of our own tmux server
    active: frozenset[str]  # the windows that have had output since the last poll
    recently: int  # an agent that has had output since this time may have news
    is_full: bool  # if not, only statuses and panes can differ from the last sample's

    def panes_in(self, session: str | None) -> list[tmux.Pane]:
        return [pane for pane in self.panes if pane.session == session]


def last_output(state: ConversationState) -> int | None:
    """When its agent last had any. The window here that shows one on a host does not tell."""
    if state.remote:
        report = state.remote.report
        return int(report.last_active) if report and report.last_active else None
    return state.pane.last_active if state.pane else None


class Monitor:
    def __init__(self, app: App) -> None:
        self._app = app
        self._last: Sample | None = None
        self._fingerprint: object = None
        self._panes = PaneWatch(app.tmux)
        self._stored: object = None  # changes when another connection writes to the database
        self._polled = self._fully_polled = 0.0
        self._first_seen = dict.fromkeys(processes.pids(), 0.0)

    def poll(self, *, afresh: bool = False) -> Sample | None:
        """None if nothing has happened. It also announces the forks that need that."""
        app, now = self._app, time.time()
        before, self._stored = self._stored, app.database.execute("PRAGMA data_version").fetchone()
        due = self._sees_new_agent(now) or abs(now - self._fully_polled) > _SNAPSHOT_EVERY
        last = None if afresh or due or before != self._stored else self._last
        panes = self._panes.panes(now, afresh=not last or _is_elsewhere(last, app.tmux))
        listed = list(panes.on(app.tmux).values())
        # tmux counts whole seconds, and an agent may record its status just after drawing it.
        since, self._polled = int(self._polled - 0.5), now
        active = frozenset(pane.window for pane in listed if pane.last_active >= since)
        recently = min(since, int(now - _RECENT))
        fingerprint = [(pane.id, pane.pid, pane.session_name, pane.in_sight) for pane in listed]
        changed = None
        if last and fingerprint == self._fingerprint:
            changed = _observed_again(last.states, panes, since)
        if last and changed is not None:
            if not changed and not active and not _has_output(last, recently):
                return None
            self._last = Sample(last.states | changed, last.tree, listed, active, recently, False)
        else:
            snapshot = Snapshot(app, panes)
            sightings.update(app, snapshot.open())
            changed = _with_crashed_roots(app, snapshot.all())
            tree = Tree(state.conversation for state in changed.values())
            self._last = Sample(changed, tree, listed, active, recently, is_full=True)
            self._fingerprint, self._fully_polled = fingerprint, now
        notifications.announce(app, changed.values())
        return self._last

    def _sees_new_agent(self, now: float) -> bool:
        self._first_seen = {pid: self._first_seen.get(pid, now) for pid in processes.pids()}
        young = (processes.find(pid) for pid, at in self._first_seen.items() if now - at < _YOUNG)
        return any(process and self._app.agents.recognise(process) for process in young)


def _has_output(sample: Sample, since: int) -> bool:
    return any(state.pane and state.pane.last_active >= since for state in sample.states.values())


def _is_elsewhere(sample: Sample, server: tmux.Server) -> bool:
    """Whether some agent is on another tmux server, whose panes are not watched."""
    return any(state.pane and state.pane.server != server for state in sample.states.values())


def _with_crashed_roots(app: App, states: list[ConversationState]) -> dict[str, ConversationState]:
    """One that was never forked is in no snapshot once its process has gone."""
    crashed = (s._replace(status=Status.FAILED) for s in crashes.untracked(app, besides=states))
    return {state.conversation.id: state for state in (*states, *crashed)}


def _has_gone_stale(state: ConversationState) -> bool:
    from forkmux.core.hosts import reports

    was_current = state.remote is not None and state.remote.is_current
    return was_current and not reports.of(state.app, state.conversation).is_current


def _observed_again(
    states: dict[str, ConversationState], panes: discovery.Panes, since: int
) -> dict[str, ConversationState] | None:
    """Those that may have changed, as they are now. None if it takes a snapshot to tell."""
    changed = {}
    for key, state in states.items():
        if not state.is_open:
            continue
        pane = state.pane and panes.on(state.pane.server).get(state.pane.pid)
        if state.pane and not pane:
            return None
        if state.remote:  # news from its host is a write to the database, but silence is none
            if _has_gone_stale(state):
                return None
            continue
        at_work = state.status is Status.BUSY or state.is_starting
        if state.instance and (at_work or not pane or pane.last_active >= since):
            if not (again := observe_again(state, pane)):
                return None
            if not state.run and state.status.is_mid_turn and not again.status.is_mid_turn:
                return None  # a snapshot notes its mode, in which `restore` would reopen it
            if pane or again.status is not state.status:
                changed[key] = again
    return changed
