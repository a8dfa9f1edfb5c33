"""Reopening what was open when the machine or the tmux server went down."""

import time
from collections.abc import Sequence

from forkmux.agents import Ability
from forkmux.core import App
from forkmux.core.conversations import ConversationState, Snapshot, resolve
from forkmux.core.conversations.state import process_of
from forkmux.core.runs import panes, reviving, stopping
from forkmux.model import ForkmuxError, NamedTuple
from forkmux.model.conversation import Ending, Kind, Place, Run
from forkmux.store import started
from forkmux.system import files, tmux
from forkmux.workflows.workspaces import sessions, workspaces
from forkmux.workflows.workspaces.workspaces import Row


class Lost(NamedTuple):
    state: ConversationState
    run: Run

    @property
    def session(self) -> str:
        return self.run.session or self.state.name


class Plan(NamedTuple):
    conversations: list[Lost]
    workspaces: list[Row]  # those whose session no conversation brings back


class Outcome(NamedTuple):
    states: list[ConversationState]
    workspaces: list[str]
    problems: dict[str, ForkmuxError]  # by name. These stay lost


def plan(app: App, refs: Sequence[str] = ()) -> Plan:
    """All that was open, or those of them that `refs` name."""
    conversations = _lost_conversations(app)
    names, coming = set(started.by_run().values()), {one.session for one in conversations}
    stopped = [row for row in workspaces.rows(app) if row.name in names and not row.session]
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
    for one in chosen.conversations:
        try:
            outcome.states.append(_reopen(app, one))
            _forget_workspace(one.session)
        except ForkmuxError as error:
            outcome.problems[one.state.name] = error
    for row in chosen.workspaces:
        try:
            sessions.start(app, row.name)
            outcome.workspaces.append(row.name)
        except ForkmuxError as error:
            outcome.problems[row.name] = error
    return outcome


def forget(app: App, chosen: Plan) -> None:
    """Leave them closed, like any that were stopped."""
    for one in chosen.conversations:
        _forget_workspace(one.session)
        app.runs.update(one.run.id, ending=Ending.STOPPED)
    for row in chosen.workspaces:
        started.forget(row.name)


def _named(app: App, whole: Plan, refs: Sequence[str]) -> Plan:
    ids, names = set(), set()
    for ref in refs:
        if (row := workspaces.find(app, ref)) and row.is_registered:
            names.add(row.name)
            inside = (one for one in whole.conversations if one.session == tmux.label(row.name))
            ids |= {one.state.conversation.id for one in inside}
        if not (row and row.is_registered) or app.conversations.named(ref):
            ids.add(resolve(app, ref).conversation.id)
    return Plan(
        [one for one in whole.conversations if one.state.conversation.id in ids],
        [row for row in whole.workspaces if row.name in names],
    )


def _forget_workspace(session: str) -> None:
    for run_id, name in started.by_run().items():
        if tmux.label(name) == session:
            started.ended(run_id)


def _lost_conversations(app: App) -> list[Lost]:
    """Each parent before its children."""
    stopping.await_endings(app)
    snapshot = Snapshot(app)
    states = {state.conversation.id: state for state in snapshot.all()}  # this notices lost runs

    def still_closed() -> list[Lost]:
        lost = ((states.get(run.conversation), run) for run in app.runs.last_ended_by(Ending.LOST))
        return [Lost(state, run) for state, run in lost if state and not state.is_open]

    for child in still_closed():
        parent = states.get(child.state.conversation.parent or "")
        if parent and _was_likely_open(app, parent, child.run):
            _record_as_lost(app, parent, child.run)
    lineage = snapshot.tree.lineage
    return sorted(still_closed(), key=lambda one: len(lineage(one.state.conversation)))


def _was_likely_open(app: App, parent: ConversationState, child: Run) -> bool:
    """Nothing records the end of an agent that the user started. A tied child proves it ran."""
    if parent.is_open or parent.conversation.kind is not Kind.ROOT:
        return False
    if (last := app.runs.latest(parent.conversation.id)) is None:
        return True
    known_to_run = (child.ended or 0) if child.tied else child.started
    known_to_run = max(known_to_run, parent.conversation.settings_seen or 0)  # resumed by hand
    return last.ending is not Ending.LOST and (last.ended or 0) < known_to_run


def _record_as_lost(app: App, root: ConversationState, child: Run) -> None:
    now, session = time.time(), root.conversation.session
    run = Run(files.new_id(), root.conversation.id, Place.WINDOW, child.socket, now, session)
    app.runs.add(run._replace(ended=now, ending=Ending.LOST))


def _reopen(app: App, one: Lost) -> ConversationState:
    row = app.conversations.get(one.state.conversation.parent or "")
    parent = Snapshot(app).of(row) if row else None
    anchor = parent.pane if parent and one.run.place is Place.PANE else None
    tie = process_of(parent) if parent and one.run.tied else None
    placement = panes.Placement(one.run.place, one.state.name, one.session, anchor)
    state = reviving.revive(app, one.state, placement=placement, tie=tie, with_messages=False)
    if one.run.tied and not tie:
        app.notice(f"What {state.name} was tied to is not running, so it is now free.")
    return state
