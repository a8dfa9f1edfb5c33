"""A fork's own work, as it stands. Looking changes nothing on either side."""

import os

from forkmux.core import App
from forkmux.core.worktrees import merging, mirrors
from forkmux.core.worktrees.checkouts import Checkouts, checkouts_of
from forkmux.model import NamedTuple
from forkmux.model.changes import Change, Commit
from forkmux.model.conversation import Conversation
from forkmux.system.git import Git, diffs, merges, snapshots, submodules


class Work(NamedTuple):
    """What the fork has that the parent has not been given. Paths start at the top."""

    checkouts: Checkouts
    merge_base: str  # the commit that it starts from
    commit: str  # the fork's files now
    files: list[Change]
    strays: list[str]  # outside the lane
    # Submodules with uncommitted edits, and nested repositories. Nothing carries their files.
    left_out: list[str]
    rewritten: bool  # it has dropped a commit that `merge_base` should be found by

    def patch(self, *, binary: bool = False) -> str:
        return diffs.patch(self.checkouts.fork, self.merge_base, self.commit, binary=binary)

    def commits(self) -> list[Commit]:
        """Those that the fork made, oldest first."""
        checkouts = self.checkouts
        known = filter(None, [checkouts.worktree.base, checkouts.parent.resolve("HEAD")])
        return diffs.commits(checkouts.fork, "HEAD", *known)

    def uncommitted(self) -> list[str]:
        own = {change.path for change in self.files}
        changed = diffs.paths(self.checkouts.fork, "HEAD", self.commit)
        return [path for path in changed if path in own]


def work_of(app: App, conversation: Conversation) -> Work:
    checkouts = checkouts_of(app, conversation)
    return measured(checkouts, merging.fork_now(app, checkouts.fork))


def measured(checkouts: Checkouts, commit: str) -> Work:
    fork, merge_base = checkouts.fork, merging.merge_base_of(checkouts, commit)
    files = diffs.changes(fork, merge_base, commit)
    strays = _strays(checkouts, merge_base, commit)
    rewritten = _is_rewritten(checkouts, commit)
    return Work(checkouts, merge_base, commit, files, strays, left_out(fork), rewritten)


def left_out(fork: Git) -> list[str]:
    if mirrors.is_mirror(fork):
        return list(mirrors.read(fork).left_out)
    return [*submodules.edited(fork), *snapshots.nested_repositories(fork)]


def _is_rewritten(checkouts: Checkouts, commit: str) -> bool:
    fork = checkouts.fork
    tips = fork.attempt("rev-list", "-g", "-n200", f"refs/heads/{checkouts.worktree.branch}", "--")
    shared = fork.merge_bases(checkouts.worktree.base, *tips.text.split()) if tips.output else []
    return not all(fork.contains(commit, once) for once in shared)


def _strays(checkouts: Checkouts, merge_base: str, commit: str) -> list[str]:
    conversation = checkouts.conversation
    if not conversation.lane:
        return []
    # Pathspecs are relative to the folder that git runs in, which the fork may have deleted.
    os.makedirs(conversation.cwd, exist_ok=True)
    there = checkouts.fork._replace(top=checkouts.fork.top / conversation.cwd)
    inside = set(diffs.paths(there, merge_base, commit, conversation.lane))
    return [path for path in diffs.paths(checkouts.fork, merge_base, commit) if path not in inside]


def conflicts(app: App, work: Work) -> list[str]:
    """The files that would stop `apply` now."""
    checkouts = work.checkouts
    if not work.files:
        return []
    parent = merging.parent_now(app, checkouts)
    merged = merges.trial(checkouts.fork, parent, work.commit)
    blocked = merging.in_the_way(checkouts.parent, parent, merged.tree)
    blocked += snapshots.stripped(checkouts.parent, parent, merged.tree)
    open_ones = open_conflicts(work)
    return sorted({*merged.conflicts, *open_ones, *merging.users_files(checkouts.parent, blocked)})


def open_conflicts(work: Work) -> list[str]:
    """Those that a sync has left for the fork to resolve."""
    return merging.unresolved(work.checkouts, work.merge_base, work.commit)
