"""Putting a folder's files back, and going on from that turn in place of the conversation."""

import re

from forkmux.core import App, journal
from forkmux.core.checkpoints import recording
from forkmux.core.conversations import ConversationState, Snapshot
from forkmux.core.delivery import idle
from forkmux.core.runs import stopping, succession
from forkmux.core.worktrees import merge_steps, merging
from forkmux.model import ForkmuxError, names
from forkmux.model.conversation import Context, Kind, Place
from forkmux.store import database
from forkmux.system import files, processes
from forkmux.system.git import objects
from forkmux.workflows.fork.fork import Forked, fork
from forkmux.workflows.fork.request import ForkRequest
from forkmux.workflows.go_back import applies, rewind_plan
from forkmux.workflows.go_back.rewind_plan import RewindPlan
from forkmux.workflows.go_back.steps import Pinned, Replaced


def rewind(app: App, plan: RewindPlan, timeout: float | None) -> Forked:
    summary = f"the rewind of {plan.state.name}"
    idle.wait_for(app, idle.working_in(plan.git.top), timeout)  # the user may have taken long
    with journal.begin(app, "rewind", summary, undoable=True) as steps:
        with app.repository_lock(plan.git.common):
            _put_files_back(app, steps, plan)
        snapshot = Snapshot(app)
        present = snapshot.of(plan.present.conversation) if plan.present.is_open else plan.present
        new_id, old_id = files.new_id(), present.conversation.id
        window = present.pane.window if present.pane else None
        # Before the fork, which is an operation of its own and would outlast a rollback.
        steps.record(Replaced(new_id, old_id, str(plan.git.common), window, present.is_open))
        forked = fork(app, _request(app, plan, present)._replace(id=new_id))
        if forked.parent and forked.parent.conversation.id == old_id:
            present = forked.parent  # which has a row now
        return forked._replace(state=_replace(app, present, forked.state))


def _put_files_back(app: App, steps: journal.Steps, plan: RewindPlan) -> None:
    git, wanted = plan.git, plan.then.files
    store, now = wanted.store, recording.look(app, git)
    if now.tree != plan.target.before or idle.at_work(app, idle.working_in(git.top)):
        cause = "The files have changed since that list was made, so nothing was changed."
        raise ForkmuxError(cause, "Try again.")
    own = store.git(app.environ)
    with store.lock():  # or the packing of the store could take what is not pinned yet
        target = rewind_plan.target(app, git, wanted, now)
        if not target.changes:
            return
        commits = [own.commit(tree, [], "A checkpoint") for tree in (target.before, target.after)]
        steps.record(pinned := Pinned(str(store.pins / files.new_id())))
        pinned.take(commits)
    writer = objects.writing_to(git, store.objects)
    merging.require_clear_way(app, writer, *commits)
    with app.progress_if_slow("Writing the files"), recording.arrival(app, git, git):
        merge_steps.write_plain_files(steps, writer, *commits, objects=store.objects)
    applies.take_back(app, steps, git, wanted.checkpoint, plan.arrivals)


def _request(app: App, plan: RewindPlan, present: ConversationState) -> ForkRequest:
    old, run, history = present.conversation, present.run, plan.state.conversation
    owner = processes.identified(run.owner) if run and run.tied else None
    stem = re.sub(r"--at-[\d-]+\Z", "", old.name)[:60]
    return ForkRequest(
        Kind.FORK if old.kind is Kind.ROOT else old.kind,
        Place.WINDOW,
        tied=owner is not None,
        main_pid=owner.pid if owner else None,
        source=present,
        session=None if history.id == old.id else history.id,
        context=Context.HISTORY,
        at=plan.keep,
        name=names.unique(f"{stem}--at-{plan.keep}", app.conversations.names()),
    )


def _replace(app: App, old: ConversationState, new: ConversationState) -> ConversationState:
    with database.transaction(app.database):
        succession.hand_over(app, old.conversation, new.conversation)
    succession.swap_panes(app, old, new)
    stopping.stop(app, old)
    return Snapshot(app).of(app.conversations.get(new.conversation.id) or new.conversation)
