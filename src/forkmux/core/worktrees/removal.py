"""Taking a fork's worktree away, with its work saved."""

import filecmp
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from forkmux.core import App, journal
from forkmux.core.project import supplied
from forkmux.core.worktrees import merging, notes, rule_files
from forkmux.core.worktrees.steps import Removed
from forkmux.model import NamedTuple, caches
from forkmux.model.conversation import Conversation, Worktree
from forkmux.system.git import Git, checkout, diffs, merges, snapshots, submodules, worktrees


class Staying(NamedTuple):
    """Why a worktree's folder is left alone."""

    reason: Literal["no repository", "moved", "another checkout", "locked"]
    path: Path


class Losses(NamedTuple):
    """What the user should know before a worktree is removed."""

    staying: Staying | None = None
    is_gone: bool = False  # its folder is, already
    unapplied: Sequence[str] = ()
    saved_as: str = ""  # the ref that will hold the unapplied work
    other_repositories: Sequence[str] = ()
    unwatched: Sequence[str] = ()  # files whose changes git has been told not to notice
    ignored: Sequence[str] = ()
    other_branch: str | None = None  # checked out in place of the fork's own
    is_astray_there: bool = False  # as its host has found, since that folder is not here to look at


def losses(app: App, worktree: Worktree) -> Losses:
    git = checkout.at(worktree.path, app.environ)
    if staying := _reason_to_stay(app, worktree, git):
        return Losses(staying)
    repository = git or checkout.at(worktree.origin, app.environ)
    if repository is None:
        return Losses()
    saved = _save(app, worktree, repository, git)
    unapplied = _unapplied(app, worktree, repository, saved) if saved else []
    found = Losses(is_gone=git is None, unapplied=unapplied, saved_as=worktree.ref("saved"))
    if git is None:
        return found
    origin, branch = Path(worktree.origin), git.branch()
    copies = (name for name in supplied.copies(git) if (git.top / name).is_file())
    given = {*supplied.links(git), *(name for name in copies if _is_copy(git, origin, name))}
    ignored = merging.users_files(git, snapshots.ignored(git))
    ignored = [path for path in ignored if not _is_replaceable(git.top, path, given)]
    return found._replace(
        other_repositories=[*submodules.edited(git), *_inner_checkouts(git)],
        unwatched=snapshots.plain_files(git, snapshots.unwatched(git)),
        ignored=[path for path in ignored if not rule_files.is_copy(git.top, origin, path)],
        other_branch=branch if branch != worktree.branch else None,
    )


def remove(app: App, steps: journal.Steps, conversation: Conversation) -> None:
    worktree = conversation.worktree
    if worktree is None:
        return
    git = checkout.at(worktree.path, app.environ)
    repository = git or checkout.at(worktree.origin, app.environ)
    if repository is None or _reason_to_stay(app, worktree, git):
        return
    with app.repository_lock(repository.common), app.progress_if_slow(f"Removing {worktree.path}"):
        saved = _save(app, worktree, repository, git)
        step = Removed(
            common=str(repository.common),
            path=worktree.path,
            origin=worktree.origin,
            name=git.private.name if git else Path(worktree.path).name,
            branch=worktree.branch,
            tip=repository.resolve(f"refs/heads/{worktree.branch}"),
            base=worktree.base,
            saved=worktree.ref("saved"),
            has_files=git is not None,
            extras=_beyond_commits(git, worktree, saved) if git and saved else [],
            subfolder=os.path.relpath(conversation.cwd, worktree.path),
        )
        steps.record(step)
        repository.set_ref(step.saved, saved)
        step.take(repository.without_files())


def _is_copy(git: Git, origin: Path, name: str) -> bool:
    """One that `undo` has supplied again is newer than the worktree, so only its content tells."""
    ours, theirs = git.top / name, origin / name
    try:
        is_untouched = supplied.is_as_supplied(git, ours)
        return theirs.exists() and (is_untouched or filecmp.cmp(ours, theirs, shallow=False))
    except OSError:
        return False


def _is_replaceable(top: Path, name: str, given: set[str]) -> bool:
    """Whether it is a cache, is what `undo` would supply again, or holds nothing else."""
    if caches.is_cache(name) or name in given:
        return True
    if not name.endswith("/"):
        return False
    inside = list(os.scandir(top / name)) if os.access(top / name, os.R_OK) else []
    names = (name + e.name + "/" * e.is_dir(follow_symlinks=False) for e in inside)
    return bool(inside) and all(_is_replaceable(top, inner, given) for inner in names)


def _reason_to_stay(app: App, worktree: Worktree, git: Git | None) -> Staying | None:
    """What is at that path now may not be ours, or may not be possible to save."""
    path = Path(worktree.path)
    if git is None and os.path.lexists(path):
        return Staying("no repository", path)
    if git is None:
        origin = checkout.at(worktree.origin, app.environ)
        moved = origin and worktrees.current_top(origin.common / "worktrees" / path.name)
        return Staying("moved", moved) if moved else None
    if path.is_symlink():
        return Staying("moved", git.top)
    is_ours = worktrees.is_adopted(git) or git.branch() == worktree.branch
    if git.private == git.common or not is_ours:
        return Staying("another checkout", path)
    if (git.private / "locked").exists():
        return Staying("locked", path)
    return None


def _inner_checkouts(git: Git) -> list[str]:
    """Repositories inside it, and worktrees such as Claude Code makes in an ignored folder."""
    linked = [str(top.relative_to(git.top)) for top in git.checkouts() if git.top in top.parents]
    ignored = [path.removesuffix("/") for path in snapshots.ignored(git)]
    found = dict.fromkeys([*snapshots.nested_repositories(git), *linked, *ignored])
    folders = (path for path in found if not (git.top / path).is_symlink())
    return [path for path in folders if (git.top / path / ".git").exists()]


def _beyond_commits(git: Git, worktree: Worktree, saved: str) -> list[str]:
    changed = diffs.paths(git, worktree.base, saved) if git.resolve(worktree.base) else []
    repositories = [*submodules.filled(git), *_inner_checkouts(git)]
    return list(dict.fromkeys([*repositories, *notes.of(git), *snapshots.inexact(git, changed)]))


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
