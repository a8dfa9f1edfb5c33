"""Deleting a branch with its subtree, or a whole topic, so that `undo` can bring it back."""

import os
import time
from collections.abc import Sequence
from contextlib import ExitStack
from typing import NamedTuple

from forkmux.agents.family import Ability
from forkmux.model.conversation import Kind, Status
from forkmux.model.errors import ForkmuxError
from forkmux.model.text import counted
from forkmux.store.operations import Operation
from forkmux.system import processes
from forkmux.workflows import deliver, journal, navigate, occupants, runs, subjects, transcripts
from forkmux.workflows.app import App
from forkmux.workflows.journal import Steps
from forkmux.workflows.steps.removal import Hidden, TranscriptDeleted, hidden_by
from forkmux.workflows.survey import Survey
from forkmux.workflows.view import View


class Removal(NamedTuple):
    top: View
    doomed: list[View]  # each parent before its children; a root is only untracked, so not here
    landing: View | None  # where a user who is looking at one of them goes
    question: str
    lines: list[str]  # what will go


def plan(app: App, view: View, survey: Survey | None = None, *, purge: bool = False) -> Removal:
    if not view.tracked:
        raise ForkmuxError(
            f"{view.name} has no forks, so there is nothing of forkmux's to delete.",
            f"To end it, run `forkmux stop {view.name}`.",
        )
    survey = survey or Survey(app)
    members = [survey.of(member) for member in survey.tree.subtree(view.conversation)]
    doomed = [member for member in members if member.conversation.kind is not Kind.ROOT]
    _refuse_from_inside(doomed)
    _require_free(app, survey, doomed)
    lines = [line for member in doomed for line in _describe(app, member, purge)]
    lines += occupants.warnings(survey, doomed)
    if purge:
        earlier = _deletions_below(app, {view.conversation.id})
        lines += [f"It also makes {operation.summary} final." for operation in earlier]
    if view.conversation.kind is Kind.ROOT:
        lines.append(f"{view.name} itself is only untracked: it and its transcript stay.")
        question = f"Untrack {view.name} and delete its {counted(len(doomed), 'fork')}?"
        return Removal(view, doomed, view, question, lines)
    parent = app.conversations.get(view.conversation.parent or "")
    below = f" and the {counted(len(doomed) - 1, 'fork')} below it" if doomed[1:] else ""
    landing = survey.of(parent) if parent else None
    return Removal(view, doomed, landing, f"Delete {view.name}{below}?", lines)


def remove(app: App, removal: Removal, *, purge: bool = False) -> None:
    with journal.begin(app, "rm", _summary(removal.top.name), undoable=True) as steps:
        carry_out(app, steps, removal)
    if purge:
        this = [op for op in app.operations.done() if op.id == steps.operation.id]
        empty_bin(app, this + _deletions_below(app, {removal.top.conversation.id}, besides=this))


def carry_out(app: App, steps: Steps, removal: Removal) -> None:
    """The deletion as part of an operation, which may do more."""
    with app.lock("remove"), ExitStack() as held:
        for view in removal.doomed:  # so that nothing revives one halfway
            held.enter_context(app.lock(f"open-{view.conversation.id}"))
        survey = _fresh_survey(app, removal)
        doomed = [survey.of(view.conversation) for view in removal.doomed]
        _require_free(app, survey, doomed)
        _move_user_out(app, doomed, removal.landing and survey.of(removal.landing.conversation))
        runs.stop(app, *doomed)
        occupants.require_no_agent(Survey(app), doomed, stopped=True)
        for view in reversed(doomed):  # a fork's transcript may lean on its parent's
            _delete(app, steps, view)
        if removal.top.conversation.kind is Kind.ROOT:
            _hide(app, steps, removal.top)


def deletions(app: App, name: str | None = None) -> list[Operation]:
    """Those that can still be undone: all of them, or those of one name and below it."""
    done = [operation for operation in app.operations.done() if operation.kind in ("rm", "pick")]
    named = [operation for operation in done if name is None or operation.summary == _summary(name)]
    tops = {key for operation in named for key in hidden_by(app, operation)}
    return named + _deletions_below(app, tops, besides=named)


def _deletions_below(app: App, ids: set[str], besides: Sequence[Operation] = ()) -> list[Operation]:
    """With their ancestor purged, undoing them would bring back its history in no topic."""
    below = {key for top in ids for key in app.conversations.below(top)}
    found = {operation for key in below for operation in app.operations.hiding(key)}
    return sorted(found - {*besides}, reverse=True)


def empty_bin(app: App, operations: list[Operation]) -> None:
    for operation in reversed(operations):
        journal.expire(app, operation)
    # Deleted rows would otherwise linger in the file's free pages and in its log.
    app.database.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")


def _summary(name: str) -> str:
    return f"the deletion of {name}"


def _describe(app: App, view: View, purge: bool) -> list[str]:
    conversation = view.conversation
    facts = [conversation.agent, str(view.status)]
    if view.status is Status.BUSY:
        facts[-1] = "busy, and will be interrupted"
    if unsent := deliver.undelivered(app, view):
        facts.append(f"{counted(len(unsent), 'message')} undelivered")
    if conversation.agent_id and not view.agent.can(Ability.DELETE):
        facts.append(f"its transcript stays with {view.agent.family.title}")
    lines = [f"{view.name} ({', '.join(facts)})"]
    if conversation.worktree:
        from forkmux.workflows import worktree_removal

        lines += [f"  {loss}" for loss in worktree_removal.losses(app, conversation, purge=purge)]
    return lines


def _require_free(app: App, survey: Survey, doomed: list[View]) -> None:
    conversations = [view.conversation for view in doomed]
    folders = [c.worktree.path for c in conversations if c.worktree]
    subjects.require_unstuck(app, [c.id for c in conversations], folders)
    occupants.require_no_agent(survey, doomed)
    occupants.require_no_mount(doomed)


def _refuse_from_inside(doomed: list[View]) -> None:
    """Stopping that conversation would end this very command halfway."""
    above = {process.identity for process in processes.myself().ancestors()}
    for view in doomed:
        if view.process and view.process.identity in above:
            raise ForkmuxError(
                f"This command runs inside {view.name}, which it would delete.",
                "Run it from another pane, or press the delete key (prefix+X).",
            )


def _fresh_survey(app: App, removal: Removal) -> Survey:
    """The user agreed to a list, and time has passed since."""
    survey = Survey(app)
    if not app.conversations.get(removal.top.conversation.id):
        raise ForkmuxError(f"{removal.top.name} is deleted already.", "There is nothing to do.")
    listed = {view.conversation.id for view in [removal.top, *removal.doomed]}
    if {member.id for member in survey.tree.subtree(removal.top.conversation)} != listed:
        raise ForkmuxError(f"The forks of {removal.top.name} have just changed.", "Try again.")
    return survey


def _move_user_out(app: App, doomed: list[View], landing: View | None) -> None:
    """Nobody is left on a closing window, and the server does not end with its last one."""
    going = [view.pane for view in doomed if view.pane]
    for server in {pane.server for pane in going}:
        ids = {pane.id for pane in going if pane.server == server}
        watching = [client for client in server.clients() if client.pane in ids]
        if not watching and not {pane.id for pane in server.panes()} <= ids:
            continue
        before = app.tmux, app.pane, app.client
        app.tmux, app.pane = server, watching[0].pane if watching else min(ids)
        try:
            for name in [client.name for client in watching] or [""]:
                app.client = name or None
                _land(app, landing)
        finally:
            app.tmux, app.pane, app.client = before


def _land(app: App, landing: View | None) -> None:
    try:
        if landing:
            navigate.show(app, navigate.revive(app, landing))
            return
    except ForkmuxError as error:
        app.report(error.cause)
    here = app.tmux.pane(app.pane or "")
    if here and here.window_panes == 1:
        shell = ["new-window", "-t", f"{here.session}:"]
        app.tmux.chain(shell, cwd=os.path.expanduser("~"))


def _delete(app: App, steps: Steps, view: View) -> None:
    # As stored now: stopping it may have taught us its id.
    conversation = app.conversations.get(view.conversation.id) or view.conversation
    runs.close_crash_report(app.runs.latest(conversation.id))
    if conversation.owned and conversation.agent_id and view.agent.can(Ability.DELETE):
        transcripts.save(app, conversation, view.agent)
        steps.record(TranscriptDeleted(conversation.id))
        view.agent.delete(View(app, conversation).handle())
    if conversation.worktree:
        from forkmux.workflows import worktree_removal

        worktree_removal.remove(app, steps, conversation)
    _hide(app, steps, view)


def _hide(app: App, steps: Steps, view: View) -> None:
    steps.record(Hidden(view.conversation.id))
    app.conversations.update(view.conversation.id, deleted=time.time())
