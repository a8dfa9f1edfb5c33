"""Closing idle windows that would lose nothing by it. Each is one Enter away in the tree."""

import time
from collections.abc import Iterable

from forkmux.agents import launchers
from forkmux.agents.family import Ability
from forkmux.model.conversation import Conversation, Kind, Place, Status
from forkmux.system import offspring, processes
from forkmux.workflows import deliver, runs
from forkmux.workflows.app import App
from forkmux.workflows.survey import Survey
from forkmux.workflows.view import View


def after_move(app: App, arrived: View, leaving: str | None) -> None:
    """Apply the `tidy` setting. `leaving` is the pane that the user was in."""
    if app.config.tidy == "off":
        return
    survey, now = Survey(app), time.time()
    left = survey.in_pane(app.tmux, leaving) if leaving else None
    if left and left.run:
        app.runs.update(left.run.id, seen=now)
    if app.config.tidy == "all":
        candidates = _topic(survey, arrived.conversation)
    else:
        long_ago = now - app.config.tidy_after_minutes * 60
        candidates = [v for v in survey.open() if v is not left and _forgotten(v, long_ago)]
    unseen = [view for view in candidates if view.pane and not view.pane.on_screen]
    _close(app, survey, [v for v in unseen if v.conversation.id != arrived.conversation.id])


def after_root_left(app: App, root: Conversation, only_run: str | None = None) -> None:
    survey = Survey(app)
    ours = [v for v in _topic(survey, root) if v.run and only_run in (None, v.run.id)]
    _close(app, survey, [view for view in ours if view.run and view.run.place is Place.WINDOW])


def _topic(survey: Survey, member: Conversation) -> list[View]:
    return [survey.of(other) for other in survey.tree.subtree(survey.tree.root(member))]


def _forgotten(view: View, long_ago: float) -> bool:
    if view.conversation.kind is not Kind.BRANCH or not view.run or not view.pane:
        return False
    # tmux does not say when the user left a window, so the one that they left last is spared.
    latest = max(view.pane.last_active, view.run.started, view.run.seen or 0)
    return latest <= long_ago and not view.pane.was_last_seen


def _close(app: App, survey: Survey, candidates: Iterable[View]) -> None:
    ties = {view.run.owner for view in survey.open() if view.run and view.run.tied}
    runs.stop(app, *(view for view in candidates if _loses_nothing(app, view, ties)), wait=False)


def _loses_nothing(app: App, view: View, ties: set[str | None]) -> bool:
    instance, sighting, pane = view.instance, view.sighting, view.pane
    return bool(
        (instance and sighting and pane and view.tracked)
        and view.status is Status.IDLE
        and not sighting.background_job
        and pane.window_panes == 1
        and not pane.in_mode
        and instance.process.identity not in ties
        and (pane.run or _fills_its_pane(app, instance.process, pane.pid))
        and view.agent.can(Ability.RESUME)
        and view.conversation.agent_id
        and view.agent.has(view.handle())
        and not deliver.pending(app, view.conversation.id)
        and not view.agent.holds_unsent(instance)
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
