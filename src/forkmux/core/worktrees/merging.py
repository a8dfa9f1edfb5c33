"""A fork's worktree and its parent's checkout, and each side as a commit that git can merge.

The fork's `base` ref is the parent's files as the fork last saw them. Every snapshot of the parent
descends from it, so git finds the right merge base, even after a merge was aborted.
"""

import shlex

from forkmux.core import App
from forkmux.core.worktrees import mirrors, notes
from forkmux.core.worktrees.checkouts import Checkouts
from forkmux.model import ForkmuxError, NeedsUser
from forkmux.model.text import listing
from forkmux.system import paths
from forkmux.system.git import Git, diffs, merges, snapshots, writing

# The subjects of our commits. `given.py` finds them by these, so they must not change.
PARENT_SNAPSHOT = "The parent's files"
MERGE = "Merge the parent's work"
APPLY = "Apply the fork's work"


def ignored_by_parent(app: App, checkouts: Checkouts) -> list[str]:
    """Files that the fork was given, or gave, and that the parent now ignores."""
    compare = "diff-index", "-z", "--cached", "--name-only", "--diff-filter=D"
    untracked = checkouts.parent.fields(*compare, checkouts.worktree.base, "--")
    if not (ignored := snapshots.among_ignored(checkouts.parent, untracked)):
        return []
    notes.tidy_rules(app, checkouts.parent)  # the rule for a note may be all that hides one
    return users_files(checkouts.parent, snapshots.among_ignored(checkouts.parent, ignored))


def parent_now(app: App, checkouts: Checkouts) -> str:
    """What the parent writes in a file that it ignores is its own, so that file stays as it was."""
    git, base = checkouts.parent, checkouts.fork.run("rev-parse", checkouts.worktree.base)
    ignored = ignored_by_parent(app, checkouts)
    tree = notes.files_now(app, git, base, without=ignored)
    if ignored:
        tree = snapshots.with_paths_from(git, tree, base, ignored)
    return git.commit(tree, [git.resolve("HEAD"), base], PARENT_SNAPSHOT)


def fork_now(app: App, fork: Git) -> str:
    """HEAD itself if nothing is uncommitted. It ends a merge whose files were only edited."""
    tree, head = notes.files_now(app, fork), fork.resolve("HEAD")
    if merging := fork.resolve("MERGE_HEAD"):
        return fork.commit(tree, [head, merging], MERGE)
    if head and tree == fork.tree(head):
        return head
    return fork.commit(tree, [head], "Checkpoint uncommitted work")


def checkpoint(checkouts: Checkouts, work: str) -> None:
    """Put `fork_now` on the fork's branch. No file changes, so there is nothing to roll back."""
    if work != checkouts.fork.resolve("HEAD"):
        snapshots.reset(checkouts.fork, work)
        if checkouts.conversation.host:
            mirrors.back_up(checkouts.fork, checkouts.worktree, work)


def merge_base_of(checkouts: Checkouts, work: str) -> str:
    """The files that the fork's own work starts from: what it was given, and what was applied."""
    known = filter(None, [checkouts.worktree.base, checkouts.parent.resolve("HEAD")])
    if merge_base := merges.merge_base(checkouts.fork, work, *known):
        return merge_base
    raise ForkmuxError(
        f"{checkouts.conversation.name} is on a branch that shares no history with its parent.",
        f"Run `git -C {shlex.quote(checkouts.worktree.path)} switch {checkouts.worktree.branch}`.",
    )


def unresolved(checkouts: Checkouts, merge_base: str, work: str) -> list[str]:
    changed = diffs.paths(checkouts.fork, merge_base, work)
    found = merges.unresolved(checkouts.fork, work, checkouts.markers, changed)
    if checkouts.conversation.host:
        return sorted({*found, *mirrors.read(checkouts.fork).conflicts})
    return found


def require_settled(git: Git, consequence: str) -> None:
    """Refuse a checkout that is half way through a rebase, a merge or the like."""
    place = paths.short(git.top)
    if under_way := git.under_way():
        way_out = "reset" if under_way == "bisect" else "--abort"
        cause = f"A `git {under_way}` is under way in {place}, so {consequence}."
        raise ForkmuxError(cause, f"Finish it, or run `git {under_way} {way_out}` there.")
    if unmerged := git.unmerged():
        cause = f"There are unresolved conflicts in {place}, so {consequence}."
        hint = "Resolve them, and `git add` the files."
        raise ForkmuxError(cause, hint, detail=listing(unmerged))


def finished_work(app: App, checkouts: Checkouts) -> str:
    """`fork_now`, if it is fit to be committed on the fork's branch."""
    name, fork, ours = checkouts.conversation.name, checkouts.fork, checkouts.worktree.branch
    _require_no_rebase(checkouts)
    if (branch := fork.branch()) != ours:
        tip = fork.resolve(f"refs/heads/{ours}")
        keeps_all = fork.resolve("HEAD") and (not tip or fork.contains("HEAD", tip))
        folder = shlex.quote(checkouts.worktree.path)
        switch = f"git -C {folder} switch {'-C ' if keeps_all else ''}"
        cause = f"{name} is on {branch or 'a detached HEAD'}, and forkmux commits only on {ours}."
        hint = f"Run `{switch}{ours}`" + (", which takes the work along." if keeps_all else ".")
        raise NeedsUser(cause, hint)
    return resolved_work(app, checkouts)


def resolved_work(app: App, checkouts: Checkouts) -> str:
    """`fork_now`, on whichever branch, unless it is half way through a merge or a rebase."""
    name, fork = checkouts.conversation.name, checkouts.fork
    _require_no_rebase(checkouts)
    work = fork_now(app, fork)
    if conflicts := unresolved(checkouts, merge_base_of(checkouts, work), work):
        cause = f"{name} has conflicts that are not resolved yet."
        host = checkouts.conversation.host
        where = f"on {host}" if host else f"in {paths.short(fork.top)}"
        hint = f"Edit them {where}. To keep one as it is, `touch -h` it."
        raise NeedsUser(cause, hint, detail=listing(conflicts))
    return work


def _require_no_rebase(checkouts: Checkouts) -> None:
    if checkouts.fork.under_way() not in (None, "merge"):
        name = checkouts.conversation.name
        require_settled(checkouts.fork, f"the work of {name} cannot be committed")


def require_clear_way(app: App, git: Git, before: str, after: str) -> None:
    if stripped := snapshots.stripped(git, before, after):
        raise NeedsUser(
            f"Files in {paths.short(git.top)} hold content that a git filter strips, such as a "
            "notebook's outputs. It would be lost, so nothing was changed.",
            "Copy what you want to keep, take it out of those files, and try again.",
            detail=listing(stripped),
        )
    obstacles = in_the_way(git, before, after)
    if blocked := users_files(git, obstacles):
        raise NeedsUser(
            f"Files that git ignores in {paths.short(git.top)} would be overwritten, so nothing "
            "was changed.",
            "Move them away. If one is marked skip-worktree or assume-unchanged, unmark it. If it "
            "is outside a sparse checkout, add its folder to that.",
            detail=listing(blocked),
        )
    for name in obstacles:
        notes.make_way(app, git, git.top / name)


def in_the_way(git: Git, before: str, after: str) -> list[str]:
    """Files that a move would overwrite, and whose content no tree has."""
    entries = [entry for entry in diffs.entries(git, before, after) if entry.was_file]
    ignored = set(snapshots.among_ignored(git, (entry.path for entry in entries)))
    edited = writing.differing(git, [e for e in entries if e.path in ignored]) if ignored else []
    return sorted({*snapshots.obstacles(git, before, after), *edited})


def users_files(git: Git, names: list[str]) -> list[str]:
    return [name for name in names if not notes.is_note(git.top / name)]
