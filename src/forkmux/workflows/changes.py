"""A fork's own work, as it stands. Looking changes nothing on either side."""

import os
from typing import NamedTuple

from forkmux.model.conversation import Conversation
from forkmux.model.text import counted, few
from forkmux.system.git import diffs, merges, snapshots, submodules
from forkmux.system.git.diffs import Change, Commit
from forkmux.workflows import pairs
from forkmux.workflows.app import App
from forkmux.workflows.pairs import Pair


class Work(NamedTuple):
    """What the fork has that the parent has not been given. Paths start at the top."""

    pair: Pair
    ground: str  # the commit that it starts from
    commit: str  # the fork's files now
    files: list[Change]
    strays: list[str]  # outside the lane
    # Submodules with uncommitted edits, and nested repositories. Nothing carries their files.
    out_of_reach: list[str]
    rewritten: bool  # it has dropped a commit that `ground` should be found by

    def patch(self, *, binary: bool = False) -> str:
        return diffs.patch(self.pair.fork, self.ground, self.commit, binary=binary)

    def commits(self) -> list[Commit]:
        """Those that the fork made, oldest first."""
        pair = self.pair
        known = filter(None, [pair.worktree.base, pair.parent.resolve("HEAD")])
        return diffs.commits(pair.fork, "HEAD", *known)

    def uncommitted(self) -> list[str]:
        own = {change.path for change in self.files}
        return [path for path in diffs.paths(self.pair.fork, "HEAD", self.commit) if path in own]

    def warnings(self) -> list[str]:
        lines = [f"Outside its lane: {few(self.strays)}"] if self.strays else []
        if self.out_of_reach:
            lines.append(f"Left out, as they are other repositories: {few(self.out_of_reach)}")
        if self.rewritten:
            lines.append(
                "The fork has amended, rebased or reset commits that it shares with its parent. So "
                "the parent's changes may count as its own, and what it took back may not count."
            )
        return lines


class Behind(NamedTuple):
    """What a sync would bring. It is true if there is any."""

    commits: int
    files: int

    def __bool__(self) -> bool:
        return bool(self.commits or self.files)


def work_of(app: App, conversation: Conversation) -> Work:
    pair = pairs.pair_of(app, conversation)
    return measured(pair, pairs.fork_now(app, pair.fork))


def measured(pair: Pair, commit: str) -> Work:
    fork, ground = pair.fork, pairs.shared_ground(pair, commit)
    apart = [*submodules.edited(fork), *snapshots.nested_repositories(fork)]
    files = diffs.changes(fork, ground, commit)
    strays = _strays(pair, ground, commit)
    return Work(pair, ground, commit, files, strays, apart, _is_rewritten(pair, commit))


def _is_rewritten(pair: Pair, commit: str) -> bool:
    fork = pair.fork
    tips = fork.attempt("rev-list", "-g", "-n200", f"refs/heads/{pair.worktree.branch}", "--")
    shared = fork.merge_bases(pair.worktree.base, *tips.text.split()) if tips.output else []
    return not all(fork.contains(commit, once) for once in shared)


def _strays(pair: Pair, ground: str, commit: str) -> list[str]:
    conversation = pair.conversation
    if not conversation.lane:
        return []
    # Pathspecs are relative to the folder that git runs in, which the fork may have deleted.
    os.makedirs(conversation.cwd, exist_ok=True)
    there = pair.fork._replace(top=pair.fork.top / conversation.cwd)
    inside = set(diffs.paths(there, ground, commit, conversation.lane))
    return [path for path in diffs.paths(pair.fork, ground, commit) if path not in inside]


def conflicts(app: App, work: Work) -> list[str]:
    """The files that would stop `apply` now."""
    pair = work.pair
    if not work.files:
        return []
    parent = pairs.parent_now(app, pair)
    merged = merges.trial(pair.fork, parent, work.commit)
    blocked = pairs.in_the_way(pair.parent, parent, merged.tree)
    blocked += snapshots.stripped(pair.parent, parent, merged.tree)
    open_ones = open_conflicts(work)
    return sorted({*merged.conflicts, *open_ones, *pairs.users_files(pair.parent, blocked)})


def open_conflicts(work: Work) -> list[str]:
    """Those that a sync has left for the fork to resolve."""
    return pairs.unresolved(work.pair, work.ground, work.commit)


def behind(app: App, conversation: Conversation) -> Behind:
    """It takes a snapshot of both sides, so a screen should not ask at every poll."""
    pair = pairs.pair_of(app, conversation)
    work, parent = pairs.fork_now(app, pair.fork), pairs.parent_now(app, pair)
    ground = merges.common_ground(pair.fork, work, parent) or work
    differing = set(diffs.paths(pair.fork, work, parent))
    files = differing.intersection(diffs.paths(pair.fork, ground, parent))
    return Behind(len(new_commits(pair, work)), len(files))


def new_commits(pair: Pair, work: str) -> list[Commit]:
    """The parent's commits that the fork does not have."""
    head = pair.parent.resolve("HEAD")
    return diffs.commits(pair.fork, head, work) if head else []


def totals(files: list[Change]) -> tuple[int, int]:
    """Lines added and deleted."""
    return sum(file.added or 0 for file in files), sum(file.deleted or 0 for file in files)


def summary(files: list[Change]) -> str:
    added, deleted = totals(files)
    return f"{counted(len(files), 'file')}, +{added:,} -{deleted:,}"


def stat(files: list[Change]) -> list[str]:
    """A line for each file, in columns."""
    sizes = ["binary" if f.added is None else f"+{f.added} -{f.deleted}" for f in files]
    width = max(map(len, sizes), default=0)
    return [
        f"{file.status:8}  {size:>{width}}  "
        + (f"{file.renamed_from} -> {file.path}" if file.renamed_from else file.path)
        for file, size in zip(files, sizes, strict=True)
    ]
