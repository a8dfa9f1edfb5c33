"""Reopening what was open when the machine or the tmux server went down."""

from collections.abc import Sequence

from forkmux.agents import Ability
from forkmux.core import App
from forkmux.core.conversations import ConversationState, Snapshot, resolve, sightings
from forkmux.core.conversations.state import process_of
from forkmux.core.runs import panes, reviving
from forkmux.model import ForkmuxError, NamedTuple
from forkmux.model.conversation import Ending, Place
from forkmux.store import started
from forkmux.system import tmux
from forkmux.workflows.workspaces import lost, sessions, workspaces
from forkmux.workflows.workspaces.lost import Lost
from forkmux.workflows.workspaces.workspaces import Row


class Plan(NamedTuple):
    conversations: list[Lost]
    workspaces: list[Row]  # those whose session no conversation brings back


class Outcome(NamedTuple):
    states: list[ConversationState]
    workspaces: list[str]
    problems: dict[str, ForkmuxError]  # by name. These stay lost


def plan(app: App, refs: Sequence[str] = ()) -> Plan:
    """All that was open, or those of them that `refs` name."""
    conversations, stopped = lost.conversations(app), lost.stopped_workspaces(app)
    coming = {one.session for one in conversations if _stands_for_its_session(one)}
    whole = Plan(conversations, [row for row in stopped if tmux.label(row.name) not in coming])
    return _named(app, whole, refs) if refs else whole


def unasked(app: App, whole: Plan) -> Plan:
    """What is reopened when nothing is named."""
    kept = []
    for one in whole.conversations:
        name, agent = one.state.name, one.state.agent
        if one.state.conversation.command is not None:
            app.notice(f"{name} is a shell command. `forkmux restore {name}` runs it again.")
        elif not agent.can(Ability.RESUME):
            hint = f"`forkmux restore --forget {name}` takes it off this list."
            app.notice(f"{name} ran in {agent.name}, which cannot be revived. {hint}")
        else:
            kept.append(one)
    return whole._replace(conversations=kept)


def reopen(app: App, chosen: Plan) -> Outcome:
    """One that cannot be reopened does not hold the others up."""
    outcome = Outcome([], [], {})
    for row in chosen.workspaces:  # first, as one whose session exists counts as started
        try:
            sessions.start(app, row.name)
            outcome.workspaces.append(row.name)
        except ForkmuxError as error:
            outcome.problems[row.name] = error
    for one in chosen.conversations:
        try:
            outcome.states.append(_reopen(app, one))
            _forget_workspace(one)
        except ForkmuxError as error:
            outcome.problems[one.state.name] = error
    return outcome


def forget(app: App, chosen: Plan) -> None:
    """Leave them closed, like any that were stopped."""
    for one in chosen.conversations:
        _forget_workspace(one)
        app.runs.update(one.run.id, ending=Ending.STOPPED)
    seen = [one.sighting for one in chosen.conversations]
    sightings.forget(lambda sighting: sighting in seen)
    for row in chosen.workspaces:
        started.forget(row.name)


def _named(app: App, whole: Plan, refs: Sequence[str]) -> Plan:
    ids, names = set(), set()
    for ref in refs:
        if (row := workspaces.find(app, ref)) and row.is_registered:
            names.add(row.name)
            inside = (one for one in whole.conversations if one.session == tmux.label(row.name))
            ids |= {one.state.conversation.id for one in inside}
        if rowless := {one.state.conversation.id for one in whole.conversations if _is(one, ref)}:
            ids |= rowless
        elif not (row and row.is_registered) or app.conversations.named(ref):
            ids.add(resolve(app, ref).conversation.id)
    return Plan(
        [one for one in whole.conversations if one.state.conversation.id in ids],
        [row for row in whole.workspaces if row.name in names],
    )


def _is(one: Lost, ref: str) -> bool:
    """Whether `ref` names one with no row, which no other command would find by its name."""
    conversation = one.state.conversation
    return not one.state.tracked and ref in (one.state.name, conversation.id, conversation.agent_id)


def _stands_for_its_session(one: Lost) -> bool:
    """An agent in a second window of a workspace does not take the place of its command."""
    return one.sighting is None or one.sighting.run in started.by_run()


def _forget_workspace(one: Lost) -> None:
    if _stands_for_its_session(one):
        for run_id, name in started.by_run().items():
            if tmux.label(name) == one.session:
                started.ended(run_id)


def _reopen(app: App, one: Lost) -> ConversationState:
    row = app.conversations.get(one.state.conversation.parent or "")
    parent = Snapshot(app).of(row) if row else None
    anchor = parent.pane if parent and one.run.place is Place.PANE else None
    tie = process_of(parent) if parent and one.run.tied else None
    placement = panes.Placement(one.run.place, one.state.name, one.session, anchor)
    if one.sighting:
        return _reopen_untracked(app, one, placement)
    state = reviving.revive(app, one.state, placement=placement, tie=tie, with_messages=False)
    if one.run.tied and not tie:
        app.notice(f"What {state.name} was tied to is not running, so it is now free.")
    return state


def _reopen_untracked(app: App, one: Lost, placement: panes.Placement) -> ConversationState:
    state = reviving.revive_untracked(app, one.state, placement)
    sightings.forget(lambda sighting: sighting == one.sighting)
    sightings.note(app, state)  # or it would be lost for good if tmux ended before the next look
    if one.state.conversation.settings.assumed:
        app.notice(f"The last mode of {state.name} is not known, so it is in a narrow one.")
    return state
