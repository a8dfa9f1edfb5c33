"""Taking a fork's worktree away, with its work saved."""

import os
from pathlib import Path

from forkmux.core.app import App
from forkmux.core.journal import Steps
from forkmux.core.progress import progress
from forkmux.core.repository_lock import repository_lock
from forkmux.core.worktrees import merging, notes, rule_files
from forkmux.core.worktrees.steps import Removed
from forkmux.model.conversation import Conversation, Worktree
from forkmux.model.text import by_kind, counted, few
from forkmux.system.git import checkout, diffs, merges, snapshots, submodules, worktrees
from forkmux.system.git.checkout import Git


def losses(app: App, conversation: Conversation, *, purge: bool = False) -> list[str]:
    """What the user should know before a conversation's worktree is removed."""
    worktree, name = conversation.worktree, conversation.name
    if worktree is None:
        return []
    git = checkout.at(worktree.path, app.environ)
    if reason := _reason_to_stay(app, worktree, git):
        return [f"{name}: {reason}, so the folder will stay."]
    repository = git or checkout.at(worktree.origin, app.environ)
    if repository is None:
        return []
    lines = [] if git else [f"{name}: its worktree, {worktree.path}, is already gone."]
    saved = _save(app, worktree, repository, git)
    if unapplied := saved and _unapplied(app, worktree, repository, saved):
        lines.append(
            f"{name} has unapplied work in {counted(len(unapplied), 'file')}: {few(unapplied)}. "
            + ("It will be lost." if purge else f"It will be saved as {_saved_ref(worktree)}.")
        )
    if git is None:
        return lines
    fate = "which will be lost" if purge else "kept only for undo"
    if inner := [*submodules.edited(git), *_inner_checkouts(git)]:
        lines.append(f"{name} has work in other repositories, {fate}: {few(inner)}.")
    if unwatched := snapshots.plain_files(git, snapshots.unwatched(git)):
        lines.append(f"{name} has files that git does not watch, {fate}: {few(unwatched)}.")
    origin = Path(worktree.origin)
    ignored = merging.users_files(git, snapshots.ignored(git))
    if ignored := [path for path in ignored if not rule_files.is_copy(git.top, origin, path)]:
        lines.append(f"{name} has ignored files, which undo cannot bring back: {by_kind(ignored)}.")
    if (branch := git.branch()) and branch != worktree.branch:
        lines.append(f"{name} has the branch {branch} checked out. That branch will stay.")
    return lines


def remove(app: App, steps: Steps, conversation: Conversation) -> None:
    worktree = conversation.worktree
    if worktree is None:
        return
    git = checkout.at(worktree.path, app.environ)
    repository = git or checkout.at(worktree.origin, app.environ)
    if repository is None or _reason_to_stay(app, worktree, git):
        return
    with repository_lock(app, repository.common), progress(app, f"Removing {worktree.path}"):
        saved = _save(app, worktree, repository, git)
        step = Removed(
            common=str(repository.common),
            path=worktree.path,
            origin=worktree.origin,
            name=git.private.name if git else Path(worktree.path).name,
            branch=worktree.branch,
            tip=repository.resolve(f"refs/heads/{worktree.branch}"),
            base=worktree.base,
            saved=_saved_ref(worktree),
            has_files=git is not None,
            extras=_beyond_commits(git, worktree, saved) if git and saved else [],
            subfolder=os.path.relpath(conversation.cwd, worktree.path),
        )
        steps.record(step)
        repository.set_ref(step.saved, saved)
        step.take(repository.without_files())


def _reason_to_stay(app: App, worktree: Worktree, git: Git | None) -> str | None:
    """What is at that path now may not be ours, or may not be possible to save."""
    path = Path(worktree.path)
    if git is None and os.path.lexists(path):
        return f"{path} has lost its repository"
    if git is None:
        origin = checkout.at(worktree.origin, app.environ)
        moved = origin and worktrees.whereabouts(origin.common / "worktrees" / path.name)
        return f"its worktree has been moved to {moved}" if moved else None
    if path.is_symlink():
        return f"its worktree has been moved to {git.top}"
    is_ours = worktrees.is_adopted(git) or git.branch() == worktree.branch
    if git.private == git.common or not is_ours:
        return f"{path} now holds another checkout"
    if (git.private / "locked").exists():
        return f"{path} is locked with `git worktree lock`"
    return None


def _inner_checkouts(git: Git) -> list[str]:
    """Repositories inside it, and worktrees such as Claude Code makes in an ignored folder."""
    linked = [str(top.relative_to(git.top)) for top in git.checkouts() if git.top in top.parents]
    ignored = [path.removesuffix("/") for path in snapshots.ignored(git)]
    found = dict.fromkeys([*snapshots.nested_repositories(git), *linked, *ignored])
    return [path for path in found if (git.top / path / ".git").exists()]


def _beyond_commits(git: Git, worktree: Worktree, saved: str) -> list[str]:
    changed = diffs.paths(git, worktree.base, saved) if git.resolve(worktree.base) else []
    repositories = [*submodules.filled(git), *_inner_checkouts(git)]
    return list(dict.fromkeys([*repositories, *notes.of(git), *snapshots.inexact(git, changed)]))


def _saved_ref(worktree: Worktree) -> str:
    return worktree.base.removesuffix("base") + "saved"


def _save(app: App, worktree: Worktree, repository: Git, git: Git | None) -> str | None:
    """A commit of the fork's files, from which its branch and its index can be reached too."""
    tip = repository.resolve(f"refs/heads/{worktree.branch}")
    if git is None:
        return tip
    work = merging.fork_now(app, git)
    staged = snapshots.staged(git)
    index = git.commit(staged, [], "What was staged") if staged else None
    return git.commit(git.tree(work), [work, tip, index], "Work saved by forkmux rm")


def _unapplied(app: App, worktree: Worktree, repository: Git, saved: str) -> list[str]:
    parent = checkout.at(worktree.origin, app.environ)
    known = [repository.resolve(worktree.base), parent and parent.resolve("HEAD")]
    merge_base = any(known) and merges.merge_base(repository, saved, *filter(None, known))
    if not merge_base:
        return repository.fields("ls-tree", "-z", "-r", "--name-only", saved)
    return diffs.paths(repository, merge_base, saved)
