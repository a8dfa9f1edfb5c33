"""What a fork's worktree holds, apart from its own work, that exists nowhere else."""

import filecmp
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from forkmux.core import App
from forkmux.core.project import supplied
from forkmux.core.worktrees.checkouts import Checkouts
from forkmux.core.worktrees.removal import Losses
from forkmux.model import caches, few
from forkmux.system.git import Git, checkout, diffs, history, merges, refs, snapshots, submodules
from forkmux.system.git.patches import Patch


def besides_work(
    app: App, checkouts: Checkouts, own: Patch, parent: str, losses: Losses
) -> Iterator[str]:
    """`own` leads from what it was given to its files, and `parent` is the parent's files."""
    git = checkouts.fork
    if losses.staying:
        yield "its folder has been moved or locked"
    if losses.is_astray_there:
        yield "its folder on its host has been moved, locked or deleted"
    if (branch := git.branch()) != checkouts.worktree.branch:
        yield f"it has {branch or 'a detached HEAD'} checked out"
    if others := [*losses.other_repositories, *_with_own_commits(checkouts)]:
        yield f"it has work in other repositories: {few(others)}"
    if unwatched := [name for name in losses.unwatched if not is_elsewhere(checkouts, name)]:
        yield f"it has changes that git does not watch: {few(unwatched)}"
    if own_files := _own_ignored(app, checkouts, losses):
        yield f"it has ignored files of its own: {few(own_files)}"
    if staged := _only_staged(git, own.after):
        yield f"it has staged changes that are in no file: {few(staged)}"
    if dropped := _dropped_by_parent(app, checkouts, own, parent):
        yield f"it has changes that its parent has since stashed or discarded: {few(dropped)}"


def _own_ignored(app: App, checkouts: Checkouts, losses: Losses) -> list[str]:
    unbuilt = [name for name in losses.ignored if not caches.is_built(name)]
    if unbuilt and checkouts.conversation.host:
        from forkmux.workflows.manage import remote

        copies = remote.copies(app, checkouts.conversation, unbuilt)
        return [name for name in unbuilt if name not in copies]
    return [name for name in unbuilt if not is_elsewhere(checkouts, name)]


def _with_own_commits(checkouts: Checkouts) -> Iterator[str]:
    """The submodules with a commit that the parent's copy of them lacks."""
    for path, inner in submodules.filled(checkouts.fork).items():
        theirs = checkout.at(checkouts.parent.top / path, inner.environ)
        tips = inner.lines("rev-parse", "HEAD", "--branches")
        if theirs is None or not all(refs.commit_of(theirs, tip) for tip in tips):
            yield path


def is_elsewhere(checkouts: Checkouts, name: str) -> bool:
    """Whether each file there came from the set-up, or is as the parent has it."""
    git = checkouts.fork
    if checkouts.conversation.host:  # those files are not here to compare
        return False

    def is_known(path: Path) -> bool:
        if path.is_symlink() or not path.is_file():  # a link, a socket or a folder has no content
            return True
        if caches.is_cache(path.name) or supplied.is_as_supplied(git, path):
            return True
        theirs = checkouts.parent.top / path.relative_to(git.top)
        return theirs.is_file() and filecmp.cmp(path, theirs, shallow=False)

    return all(map(is_known, _files_in(git.top / name)))


def _files_in(path: Path) -> Iterator[Path]:
    yield path
    for folder, subfolders, names in os.walk(path) if not path.is_symlink() else ():
        subfolders[:] = [name for name in subfolders if not caches.is_cache(name)]
        yield from (Path(folder, name) for name in names)


def _only_staged(git: Git, work: str) -> Sequence[str]:
    if (index := snapshots.staged(git)) is None:
        return git.unmerged()
    staged = {entry.path for entry in diffs.entries(git, "HEAD", index) if entry.is_file}
    return sorted(staged.intersection(diffs.paths(git, index, work)))


def _dropped_by_parent(app: App, checkouts: Checkouts, own: Patch, parent: str) -> list[str]:
    """What it was given, uncommitted or on a branch that is gone, and the parent has no more."""
    git = checkouts.fork
    forks = {fork.worktree.branch for fork in app.conversations.all() if fork.worktree}
    branches = [f"refs/heads/{name}" for name in refs.branches(git) if name not in forks]
    lines = refs.main_lines(checkouts.parent, *filter(None, [checkouts.worktree.start]))
    if not (users := [*branches, *lines]) or not (
        kept := merges.merge_base(git, own.after, *users)
    ):
        return []
    # Where it conflicts, the parent has gone on from there.
    merged = Patch(kept, own.before).on(git, parent)
    entries = diffs.entries(git, parent, merged.tree)
    lacked = {entry.path for entry in entries if entry.is_file}.difference(merged.conflicts)
    lacked -= {entry.path for entry in diffs.entries(git, *own) if not entry.is_file}  # by the fork
    if not lacked:
        return []
    known = set(history.versions(git, parent).values())
    for line in [*lines, *filter(None, [checkouts.parent.resolve("HEAD")])]:
        known.update(v for one in history.since(git, line, kept) for v in one.files.values())
    given = history.versions(git, own.before)
    return sorted(path for path in lacked if given.get(path) not in known)
