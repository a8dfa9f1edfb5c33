"""Deleting a branch with its subtree, or a whole topic, so that `undo` can bring it back."""

import os
import time
from contextlib import ExitStack
from pathlib import Path

from forkmux.agents import Ability
from forkmux.core import App, journal, subjects
from forkmux.core.checkpoints import forgetting
from forkmux.core.conversations import (
    ConversationState,
    Snapshot,
    sightings,
    successors,
    tracking,
    transcripts,
)
from forkmux.core.conversations.state import closed, process_of
from forkmux.core.delivery import deliver
from forkmux.core.project import commands, trust
from forkmux.core.runs import focus, reviving, stopping
from forkmux.core.worktrees import notes, removal as worktree_removal
from forkmux.model import ForkmuxError, NamedTuple
from forkmux.model.conversation import Conversation, Kind
from forkmux.store.operations import Operation
from forkmux.system import processes
from forkmux.system.git import checkout
from forkmux.workflows.manage import occupants, trash


class Deletion(NamedTuple):
    """What deleting one conversation would mean."""

    state: ConversationState
    undelivered: int  # messages
    keeps_transcript: bool  # its agent cannot delete one
    losses: worktree_removal.Losses | None  # if it has a worktree
    teardown: str | None = None  # a trusted command
    below_on_host: tuple[str, ...] = ()  # the names of the forks that were made from it there


class Removal(NamedTuple):
    top: ConversationState
    deletions: list[Deletion]  # each parent before its children. A root is only untracked
    go_to: ConversationState | None  # where a user who is looking at one of them goes
    bystanders: list[occupants.Bystanders]
    purge: bool
    made_final: list[Operation]  # earlier deletions, which a purge takes along
    loses_checkpoints: list[str]  # names

    @property
    def to_delete(self) -> list[ConversationState]:
        return [deletion.state for deletion in self.deletions]


def plan(
    app: App,
    state: ConversationState,
    snapshot: Snapshot | None = None,
    *,
    purge: bool = False,
    teardown: bool = True,
) -> Removal:
    if not state.tracked:
        cause = f"{state.name} has no forks, so there is nothing of forkmux's to delete."
        raise ForkmuxError(cause, f"To end it, run `forkmux stop {state.name}`.")
    snapshot = snapshot or Snapshot(app)
    members = [snapshot.of(member) for member in snapshot.tree.subtree(state.conversation)]
    to_delete = [member for member in members if member.conversation.kind is not Kind.ROOT]
    _refuse_from_inside(app, to_delete)
    _require_free(app, snapshot, to_delete)
    go_to: ConversationState | None = state
    if state.conversation.kind is not Kind.ROOT:
        parent = app.conversations.get(state.conversation.parent or "")
        go_to = snapshot.of(parent) if parent else None
    removal = Removal(
        top=state,
        deletions=[_foresee(app, member) for member in to_delete],
        go_to=go_to,
        bystanders=list(occupants.bystanders(app, snapshot, to_delete)),
        purge=purge,
        made_final=trash.deletions_below(app, {state.conversation.id}) if purge else [],
        loses_checkpoints=[m.name for m in members if purge and forgetting.has_any(m.conversation)],
    )
    return with_teardowns(app, removal) if teardown else removal


def with_teardowns(app: App, removal: Removal) -> Removal:
    """Asks for trust, or raises, if the project has a teardown and the file is not trusted."""

    def completed(deletion: Deletion) -> Deletion:
        worktree, losses = deletion.state.conversation.worktree, deletion.losses
        git = worktree and checkout.at(worktree.origin, app.environ)
        if not git or not losses or losses.staying or losses.is_gone:
            return deletion
        try:
            return deletion._replace(teardown=trust.config(app, git, only_for="teardown").teardown)
        except ForkmuxError as error:
            error.hint += " `forkmux rm --no-teardown` does without the file."
            raise

    return removal._replace(deletions=list(map(completed, removal.deletions)))


def remove(app: App, removal: Removal) -> None:
    with journal.begin(app, "rm", f"the deletion of {removal.top.name}", undoable=True) as steps:
        carry_out(app, steps, removal)
    if removal.purge:
        this = [op for op in app.operations.done() if op.id == steps.operation.id]
        below = trash.deletions_below(app, {removal.top.conversation.id}, this)
        trash.empty(app, this + below, is_named=True)


def carry_out(app: App, steps: journal.Steps, removal: Removal) -> None:
    """The deletion as part of an operation, which may do more."""
    with app.lock("remove"), ExitStack() as held:
        for state in removal.to_delete:  # so that nothing revives one halfway
            held.enter_context(app.lock(f"open-{state.conversation.id}"))
        snapshot = _fresh_snapshot(app, removal)
        to_delete = [snapshot.of(state.conversation) for state in removal.to_delete]
        _require_free(app, snapshot, to_delete)
        _move_user(app, to_delete, _destination(app, snapshot, removal))
        in_reach = (None, *app.config.hosts)
        stopping.stop(app, *(one for one in to_delete if one.conversation.host in in_reach))
        occupants.require_no_agent(Snapshot(app), to_delete, stopped=True)
        for deletion in reversed(removal.deletions):
            if deletion.teardown and not deletion.state.conversation.host:
                commands.tear_down(app, deletion.state.conversation, deletion.teardown)
        for state in reversed(to_delete):  # a fork's transcript may lean on its parent's
            _delete(app, steps, state)
        for deletion in removal.deletions:
            if host := deletion.state.conversation.host:
                from forkmux.core.hosts.wishes import RemovedThere

                steps.record(RemovedThere(deletion.state.conversation.id, host, deletion.teardown))
        if removal.top.conversation.kind is Kind.ROOT:
            _hide(app, steps, removal.top)


def _foresee(app: App, state: ConversationState) -> Deletion:
    conversation, losses = state.conversation, None
    if conversation.host:
        return _foresee_on_host(app, conversation)
    if conversation.worktree:
        losses = worktree_removal.losses(app, conversation.worktree)
    keeps_transcript = bool(conversation.agent_id) and not state.agent.can(Ability.DELETE)
    return Deletion(state, len(deliver.undelivered(app, state)), keeps_transcript, losses)


def _foresee_on_host(app: App, fork: Conversation) -> Deletion:
    from forkmux.workflows.manage import remote

    there, losses = remote.foresee(app, fork)
    return Deletion(Snapshot(app).of(fork), there.undelivered, False, losses, None, there.below)


def _require_free(app: App, snapshot: Snapshot, to_delete: list[ConversationState]) -> None:
    conversations = [state.conversation for state in to_delete]
    folders = [c.worktree.path for c in conversations if c.worktree]
    subjects.require_unstuck(app, [c.id for c in conversations], folders)
    for conversation in conversations:
        tracking.require_made(app, conversation)
    occupants.require_no_agent(snapshot, to_delete)
    occupants.require_no_mount(to_delete)


def _refuse_from_inside(app: App, to_delete: list[ConversationState]) -> None:
    """Stopping that conversation would end this very command halfway."""
    above = {process.identity for process in processes.Process(app.call.pid).ancestors()}
    for state in to_delete:
        if (process := process_of(state)) and process.identity in above:
            cause = f"This command runs inside {state.name}, which it would delete."
            hint = "Run it from another pane, or press the delete key (prefix+X)."
            raise ForkmuxError(cause, hint)


def _fresh_snapshot(app: App, removal: Removal) -> Snapshot:
    """The user agreed to a list, and time has passed since."""
    snapshot = Snapshot(app)
    if not app.conversations.get(removal.top.conversation.id):
        raise ForkmuxError(f"{removal.top.name} is deleted already.", "There is nothing to do.")
    listed = {state.conversation.id for state in [removal.top, *removal.to_delete]}
    if {member.id for member in snapshot.tree.subtree(removal.top.conversation)} != listed:
        raise ForkmuxError(f"The forks of {removal.top.name} have just changed.", "Try again.")
    return snapshot


def _destination(app: App, snapshot: Snapshot, removal: Removal) -> ConversationState | None:
    """`go_to` as it is now, or the conversation that has taken over from it, if that stays."""
    if removal.go_to is None:
        return None
    go_to = snapshot.of(removal.go_to.conversation)
    heir = successors.successor_of(app, go_to)
    if heir and heir.id not in {state.conversation.id for state in removal.to_delete}:
        return snapshot.of(heir)
    return go_to


def _move_user(app: App, gone: list[ConversationState], go_to: ConversationState | None) -> None:
    """Nobody is left on a closing window, and the server does not end with its last one."""
    going = [state.pane for state in gone if state.pane]
    for server in {pane.server for pane in going}:
        ids = {pane.id for pane in going if pane.server == server}
        watching = [client for client in server.clients() if client.pane in ids]
        if not watching and not {pane.id for pane in server.panes()} <= ids:
            continue
        pane = watching[0].pane if watching else min(ids)
        clients: list[str | None] = [client.name for client in watching]
        for client in clients or [None]:
            theirs = app.call._replace(tmux=server, pane=pane, client=client)
            _take_user_to(app.serving(theirs), go_to)


def _take_user_to(app: App, go_to: ConversationState | None) -> None:
    try:
        if go_to:
            # If it has a successor, that is about to be deleted.
            focus.show(app, reviving.revive(app, go_to, even_if_continued=True))
            return
    except ForkmuxError as error:
        app.notice(error.cause)
    here = app.tmux.pane(app.call.pane or "")
    if here and here.window_panes == 1:
        shell = ["new-window", "-t", f"{here.session}:"]
        app.tmux.chain(shell, cwd=os.path.expanduser("~"))


def _delete(app: App, steps: journal.Steps, state: ConversationState) -> None:
    # As stored now: stopping it may have taught us its id.
    conversation = app.conversations.get(state.conversation.id) or state.conversation
    stopping.close_crash_report(app.runs.latest(conversation.id))
    if conversation.owned and conversation.agent_id and state.agent.can(Ability.DELETE):
        transcripts.save(app, conversation, state.agent)
        steps.record(trash.TranscriptDeleted(conversation.id))
        state.agent.archive.delete(closed(app, conversation).handle())
    if conversation.worktree:
        worktree_removal.remove(app, steps, conversation)
    _delete_reports(app, steps, conversation)
    _hide(app, steps, state)


def _delete_reports(app: App, steps: journal.Steps, fork: Conversation) -> None:
    """But for one that its parent has yet to be told of."""
    parent = app.conversations.get(fork.parent or "")
    for report in notes.reports(Path(parent.cwd)) if parent else ():
        if notes.is_report_of(report, fork) and not notes.is_awaited(app, report):
            steps.record(trash.ReportDeleted(str(report.parent), notes.text_of(report)))
            report.unlink()


def _hide(app: App, steps: journal.Steps, state: ConversationState) -> None:
    steps.record(trash.Hidden(state.conversation.id))
    app.conversations.update(state.conversation.id, deleted=time.time())
    if not state.is_open:  # or `restore` would bring it back as one that was never forked
        sightings.forget(lambda seen: seen.conversation == state.conversation.id)
