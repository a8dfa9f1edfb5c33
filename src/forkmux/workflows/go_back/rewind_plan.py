"""What a rewind would change. Nothing is changed here."""

import os
from collections.abc import Iterator
from pathlib import PurePosixPath

from forkmux.agents import Ability
from forkmux.core import App, subjects
from forkmux.core.checkpoints import history, recording, then
from forkmux.core.checkpoints.history import Files
from forkmux.core.conversations import ConversationState, Snapshot, successors, tracking
from forkmux.core.conversations.snapshot import look_again
from forkmux.core.delivery import idle
from forkmux.core.runs import opening, succession
from forkmux.core.worktrees import merging, rule_files
from forkmux.model import NamedTuple
from forkmux.model.changes import Change
from forkmux.model.checkpoints import Checkpoint, Moment
from forkmux.model.conversation import Kind
from forkmux.model.turns import turns_to_keep
from forkmux.system.git import Git, diffs, objects, snapshots
from forkmux.workflows.go_back import log


class Target(NamedTuple):
    """From the files as they are now to the files as they will be."""

    before: str  # trees
    after: str
    changes: list[Change]
    staying: list[str]  # files that differ from the checkpoint, and are left as they are


class RewindPlan(NamedTuple):
    state: ConversationState
    present: ConversationState  # what has its place now: itself, unless it was rewound before
    keep: int
    total: int
    git: Git
    then: then.Then
    target: Target
    has_head_moved: bool
    arrivals: list[str]  # the checkouts whose work has been brought here since
    is_fork: bool  # the folder is a fork's worktree
    tied: list[str]  # the names of the children that end with it
    has_draft: bool
    users_own: list[str]  # those of the files that go back which were edited between turns


def plan(app: App, state: ConversationState, at: int, timeout: float | None) -> RewindPlan:
    """It waits for the agents in the folder, as the files are only then worth showing."""
    state.agent.require(Ability.FORK_AT)
    tracking.require_made(app, state.conversation)
    succession.require_outside(app, _present(app, state), "rewind")
    git = then.checkout_of(app, state)
    turns_to_keep(at, len(history.of(app, state)))  # a mistake need not wait
    subjects.require_unstuck(app, [state.conversation.id], [str(git.top)])
    idle.wait_for(app, idle.working_in(git.top), timeout)
    state = look_again(app, state) if state.is_open else state
    merging.require_settled(git, "its files cannot be put back")
    turns = history.of(app, state)
    keep = turns_to_keep(at, len(turns))
    wanted = then.after(app, state, turns, keep, top=str(git.top))
    now, present = recording.look(app, git), _present(app, state)
    back = target(app, git, wanted.files, now)
    edited = log.edited_between(app, turns, keep, Files(wanted.files.store, now))
    return RewindPlan(
        state,
        present,
        keep,
        len(turns),
        git,
        wanted,
        back,
        has_head_moved=now.head != wanted.files.checkpoint.head,
        arrivals=list(dict.fromkeys(_arrivals(wanted.files))),
        is_fork=opening.worktree_owner(app, present.conversation) is not None,
        tied=[child.name for child in succession.tied_to(app, present)],
        has_draft=bool(present.instance and present.agent.input.draft(present.instance)),
        users_own=[change.path for change in back.changes if change.path in edited],
    )


def _present(app: App, state: ConversationState) -> ConversationState:
    heir = successors.in_place_of(app, state.conversation)
    is_resumed = state.is_open and state.conversation.kind is Kind.ROOT
    return state if is_resumed or heir.id == state.conversation.id else Snapshot(app).of(heir)


def target(app: App, git: Git, wanted: Files, now: Checkpoint) -> Target:
    assert now.tree is not None
    own, reader = wanted.store.git(app.environ), objects.writing_to(git, wanted.store.objects)
    entries = diffs.entries(own, now.tree, wanted.tree)
    # No checkpoint has these, so whatever is done to them could not be undone, or is not meant.
    deleted = [entry.path for entry in entries if entry.status == "D"]
    untouchable = {
        *(path.rstrip("/") for path in (*now.skipped, *wanted.checkpoint.skipped)),
        *snapshots.ignored_under(reader, wanted.tree, deleted),
        *merging.in_the_way(reader, now.tree, wanted.tree),
        *(e.path for e in entries if e.is_submodule or e.was_submodule),
        *(e.path for e in entries if rule_files.is_settings(e.path)),
    }
    around = {folder for path in untouchable for folder in _with_folders(path)}
    staying = [
        entry.path
        for entry in entries
        if entry.path in around or not untouchable.isdisjoint(_with_folders(entry.path))
    ]
    after = snapshots.with_paths_from(own, wanted.tree, now.tree, staying)
    shown = [path for path in staying if os.path.lexists(git.top / path)]
    return Target(now.tree, after, diffs.changes(own, now.tree, after), shown)


def _with_folders(path: str) -> list[str]:
    return [path, *map(str, PurePosixPath(path).parents)]


def _arrivals(wanted: Files) -> Iterator[str]:
    since = wanted.checkpoint
    for one in wanted.store.read():
        is_here = one.moment == Moment.ARRIVAL and one.top == since.top and one.time > since.time
        if is_here and one.source and one.source != one.top:
            yield one.source
