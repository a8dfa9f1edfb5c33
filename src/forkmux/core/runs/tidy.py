"""Closing idle windows that would lose nothing by it. Each is one Enter away in the tree."""

import time
from collections.abc import Iterable

from forkmux.agents import Ability
from forkmux.agents.wrapping import launchers
from forkmux.core import App
from forkmux.core.conversations import ConversationState, Snapshot
from forkmux.core.delivery import deliver
from forkmux.core.runs import stopping
from forkmux.model.conversation import Conversation, Kind, Place, Status
from forkmux.system import offspring, processes


def after_move(app: App, arrived: ConversationState, leaving: str | None) -> None:
    """Apply the `tidy` setting. `leaving` is the pane that the user was in."""
    if app.config.tidy == "off":
        return
    snapshot, now = Snapshot(app), time.time()
    left = snapshot.in_pane(app.tmux, leaving) if leaving else None
    if left and left.run:
        app.runs.update(left.run.id, seen=now)
    if app.config.tidy == "all":
        candidates = _topic(snapshot, arrived.conversation)
    else:
        long_ago = now - app.config.tidy_after_minutes * 60
        candidates = [v for v in snapshot.open() if v is not left and _forgotten(v, long_ago)]
    unseen = [state for state in candidates if state.pane and not state.pane.on_screen]
    _close(app, snapshot, [v for v in unseen if v.conversation.id != arrived.conversation.id])


def after_root_left(app: App, root: Conversation, only_run: str | None = None) -> None:
    snapshot = Snapshot(app)
    ours = [v for v in _topic(snapshot, root) if v.run and only_run in (None, v.run.id)]
    windows = [state for state in ours if state.run and state.run.place is Place.WINDOW]
    _close(app, snapshot, windows)


def _topic(snapshot: Snapshot, member: Conversation) -> list[ConversationState]:
    return [snapshot.of(other) for other in snapshot.tree.subtree(snapshot.tree.root(member))]


def _forgotten(state: ConversationState, long_ago: float) -> bool:
    if state.conversation.kind is not Kind.BRANCH or not state.run or not state.pane:
        return False
    # tmux does not say when the user left a window, so the one that they left last is spared.
    latest = max(state.pane.last_active, state.run.started, state.run.seen or 0)
    return latest <= long_ago and not state.pane.was_last_seen


def _close(app: App, snapshot: Snapshot, candidates: Iterable[ConversationState]) -> None:
    ties = {state.run.owner for state in snapshot.open() if state.run and state.run.tied}
    spare = [state for state in candidates if _loses_nothing(app, state, ties)]
    stopping.stop(app, *spare, wait=False)


def _loses_nothing(app: App, state: ConversationState, ties: set[str | None]) -> bool:
    instance, observation, pane = state.instance, state.observation, state.pane
    return bool(
        (instance and observation and pane and state.tracked)
        and state.status is Status.IDLE
        and not observation.background_job
        and pane.window_panes == 1
        and not pane.in_mode
        and instance.process.identity not in ties
        and (pane.run or _fills_its_pane(app, instance.process, pane.pid))
        and state.agent.can(Ability.RESUME)
        and state.conversation.agent_id
        and state.agent.history.has(state.handle())
        and not deliver.pending(app, state.conversation.id)
        and not state.agent.input.holds_unsent(instance)
        and not (pane.run and _has_orphans(app, pane.pid))
    )


def _has_orphans(app: App, supervisor: int) -> bool:
    """A job such as `nohup make &` is unknown to the agent, and has passed to the supervisor."""
    below = offspring.below(processes.Table(), supervisor, app.config.spare)
    held = [p for p in below if p.ppid == supervisor and "forkmux.runtime.root_ended" not in p.argv]
    return len(held) > 1  # the first is the agent


def _fills_its_pane(app: App, process: processes.Process, pane_pid: int) -> bool:
    """False if the user started it from a shell, which is theirs."""
    if (first := processes.find(pane_pid)) is None:
        return False
    if first.pid == process.pid or first.argv[1:2] == ["-c"]:
        return True
    return launchers.launched(app.agents, first, process)
