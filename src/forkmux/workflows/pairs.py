"""A fork's worktree and its parent's checkout, and each side as a commit that git can merge.

The fork's `base` ref is the parent's files as the fork last saw them. Every snapshot of the parent
descends from it, so git finds the right merge base, even after a merge was aborted.
"""

import shlex
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

from forkmux.model.conversation import Conversation, Worktree
from forkmux.model.errors import ForkmuxError, NeedsUser
from forkmux.model.text import few, listing
from forkmux.system import paths
from forkmux.system.git import checkout, diffs, merges, snapshots, worktrees, writing
from forkmux.system.git.checkout import Git
from forkmux.workflows import notes
from forkmux.workflows.app import App

PARENT_SNAPSHOT = "The parent's files"
MERGE = "Merge the parent's work"


class Pair(NamedTuple):
    conversation: Conversation
    worktree: Worktree
    fork: Git
    parent: Git

    @property
    def markers(self) -> str:
        """The parent's name in conflict markers. No file has it for any other reason."""
        return f"parent-of-{self.conversation.id}"

    def command(self, verb: str) -> str:
        return command(verb, self.conversation)


def command(verb: str, conversation: Conversation) -> str:
    return f"forkmux {verb} {shlex.quote(conversation.name)}"


def pair_of(app: App, conversation: Conversation) -> Pair:
    """Raises, with the way out, unless both checkouts are where they should be."""
    worktree = conversation.worktree
    if worktree is None:
        raise _no_worktree(app, conversation)
    fork = checkout.at(worktree.path, app.environ)
    parent = parent_checkout(app, conversation, fork)
    if fork is None or parent is None or fork.common != parent.common:
        raise _astray(conversation, worktree, parent)
    if not fork.resolve(worktree.base):
        raise ForkmuxError(
            f"The ref {worktree.base}, which marks where {conversation.name} began, is gone.",
            f"Point it at that commit of {worktree.branch} with `git update-ref`.",
        )
    if not worktrees.is_adopted(fork):  # the user has added it again by hand
        worktrees.adopt(fork)
    return Pair(conversation, worktree._replace(origin=str(parent.top)), fork, parent)


def parent_checkout(app: App, conversation: Conversation, fork: Git | None) -> Git | None:
    """Follows a repository that was moved, once `git worktree repair` has told the worktree."""
    assert conversation.worktree is not None
    parent = checkout.at(conversation.worktree.origin, app.environ)
    if parent is None and fork and worktrees.is_from_main(fork):
        parent = checkout.at(next(iter(fork.checkouts())), app.environ)
        if parent:
            moved = conversation.worktree._replace(origin=str(parent.top))
            app.conversations.update(conversation.id, worktree=moved)
    return parent


def _no_worktree(app: App, conversation: Conversation) -> ForkmuxError:
    forks = [c.name for c in app.conversations.all() if c.parent == conversation.id and c.worktree]
    if forks:
        hint = f"Name one of its forks: {few(forks)}."
    elif conversation.parent:
        back = command("return", conversation)
        hint = f"Its edits are there already. `{back}` brings back what it concluded."
    else:
        hint = f"`{command('fork', conversation)}` makes a fork that has one."
    place = paths.short(conversation.cwd)
    return ForkmuxError(f"{conversation.name} has no worktree: it works in {place}.", hint)


def _astray(conversation: Conversation, worktree: Worktree, parent: Git | None) -> ForkmuxError:
    name, path, origin = conversation.name, shlex.quote(worktree.path), shlex.quote(worktree.origin)
    if parent is None:
        return ForkmuxError(
            f"{name} was forked from {worktree.origin}, which has been moved or deleted.",
            f"Move it back, or run `git worktree repair {path}` in its new place.",
        )
    if not Path(worktree.path).exists():
        return ForkmuxError(
            f"The worktree of {name}, {worktree.path}, has been moved or deleted.",
            f"`git -C {origin} worktree add -f {path} {worktree.branch}` brings back what it had "
            f"committed. `{command('rm', conversation)}` forgets it.",
        )
    return ForkmuxError(
        f"{worktree.path} is no longer a worktree of {worktree.origin}.",
        f"Its files are untouched. Try `git -C {origin} worktree repair {path}`.",
    )


def fork_lock(app: App, conversation_id: str, *, wait: bool = True) -> AbstractContextManager[bool]:
    """Keeps a sync, an apply and a race's check from working on one fork's files at once."""
    return app.lock(f"files-{conversation_id}", wait=wait)


def ignored_by_parent(app: App, pair: Pair) -> list[str]:
    """Files that the fork was given, or gave, and that the parent now ignores."""
    compare = "diff-index", "-z", "--cached", "--name-only", "--diff-filter=D"
    untracked = pair.parent.fields(*compare, pair.worktree.base, "--")
    if not (ignored := snapshots.among_ignored(pair.parent, untracked)):
        return []
    notes.tidy_rules(app, pair.parent)  # the rule for a note may be all that hides one
    return users_files(pair.parent, snapshots.among_ignored(pair.parent, ignored))


def parent_now(app: App, pair: Pair) -> str:
    """What the parent writes in a file that it ignores is its own, so that file stays as it was."""
    git, base = pair.parent, pair.fork.run("rev-parse", pair.worktree.base)
    ignored = ignored_by_parent(app, pair)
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


def checkpoint(pair: Pair, work: str) -> None:
    """Put `fork_now` on the fork's branch. No file changes, so there is nothing to roll back."""
    if work != pair.fork.resolve("HEAD"):
        snapshots.reset(pair.fork, work)


def shared_ground(pair: Pair, work: str) -> str:
    """The files that the fork's own work starts from: what it was given, and what was applied."""
    known = filter(None, [pair.worktree.base, pair.parent.resolve("HEAD")])
    if ground := merges.common_ground(pair.fork, work, *known):
        return ground
    raise ForkmuxError(
        f"{pair.conversation.name} is on a branch that shares no history with its parent.",
        f"Run `git -C {shlex.quote(pair.worktree.path)} switch {pair.worktree.branch}`.",
    )


def unresolved(pair: Pair, ground: str, work: str) -> list[str]:
    changed = diffs.paths(pair.fork, ground, work)
    return merges.unresolved(pair.fork, work, pair.markers, changed)


def require_settled(git: Git, consequence: str) -> None:
    """Refuse a checkout that is half way through a rebase, a merge or the like."""
    place = paths.short(git.top)
    if under_way := git.under_way():
        way_out = "reset" if under_way == "bisect" else "--abort"
        raise ForkmuxError(
            f"A `git {under_way}` is under way in {place}, so {consequence}.",
            f"Finish it, or run `git {under_way} {way_out}` there.",
        )
    if unmerged := git.unmerged():
        raise ForkmuxError(
            f"There are unresolved conflicts in {place}, so {consequence}.",
            "Resolve them, and `git add` the files.",
            detail=listing(unmerged),
        )


def finished_work(app: App, pair: Pair) -> str:
    """`fork_now`, if it is fit to be committed on the fork's branch."""
    name, fork, ours = pair.conversation.name, pair.fork, pair.worktree.branch
    if fork.under_way() not in (None, "merge"):
        require_settled(fork, f"the work of {name} cannot be committed")
    if (branch := fork.branch()) != ours:
        tip = fork.resolve(f"refs/heads/{ours}")
        keeps_all = fork.resolve("HEAD") and (not tip or fork.contains("HEAD", tip))
        switch = f"git -C {shlex.quote(pair.worktree.path)} switch {'-C ' if keeps_all else ''}"
        raise NeedsUser(
            f"{name} is on {branch or 'a detached HEAD'}, and forkmux commits only on {ours}.",
            f"Run `{switch}{ours}`" + (", which takes the work along." if keeps_all else "."),
        )
    work = fork_now(app, fork)
    if conflicts := unresolved(pair, shared_ground(pair, work), work):
        raise NeedsUser(
            f"{name} has conflicts that are not resolved yet.",
            f"Edit them in {paths.short(fork.top)}. To keep one as it is, `touch -h` it.",
            detail=listing(conflicts),
        )
    return work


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
