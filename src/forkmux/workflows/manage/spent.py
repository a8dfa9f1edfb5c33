"""Whether a fork's worktree holds anything that exists nowhere else."""

import filecmp
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from forkmux.core import App
from forkmux.core.project import supplied
from forkmux.core.worktrees import merging, own_work, pull_requests
from forkmux.core.worktrees.checkouts import Checkouts, checkouts_of
from forkmux.core.worktrees.own_work import OwnWork
from forkmux.core.worktrees.removal import Losses
from forkmux.model import NamedTuple, caches, few
from forkmux.model.conversation import Conversation
from forkmux.model.shipping import short_ref
from forkmux.system.git import Git, diffs, history, merges, snapshots, worktrees


class Verdict(NamedTuple):
    is_spent: bool
    reason: str  # applied, merged or empty; or else what it holds


def judge(app: App, fork: Conversation, losses: Losses) -> Verdict:
    checkouts = checkouts_of(app, fork)
    work = merging.resolved_work(app, checkouts)
    parent = merging.parent_now(app, checkouts)
    verdict = _own_work(app, checkouts, work, parent)
    if verdict.is_spent and (held := next(_besides(checkouts, work, parent, losses), None)):
        return Verdict(False, held)
    return verdict


def _own_work(app: App, checkouts: Checkouts, work: str, parent: str) -> Verdict:
    git, fork = checkouts.fork, checkouts.conversation
    home, *others = _branches(checkouts) or [parent]
    own = own_work.of(checkouts, work, home, *others)
    was_applied = own_work.was_applied(checkouts, home)
    if own.conflicts:
        return Verdict(False, f"its work is not applied or merged: {few(own.conflicts)}")
    if not own.paths(git):
        return Verdict(True, _why_nothing_is_left(checkouts, was_applied))
    in_files = _is_within(git, own, parent)
    if in_files and was_applied:
        return Verdict(True, "applied")
    if any(own_work.is_in_history(git, own, branch, work) for branch in (home, *others)):
        return Verdict(True, "merged")
    if in_files:
        return Verdict(True, "applied")
    if (landing := fork.landing) and not _has_more_than_landed(git, own, fork):
        remote = fork.remote_branch
        is_pushed = remote and remote.pushed and git.contains(remote.pushed, landing.commits[-1])
        if is_pushed and fork.pull_request and pull_requests.refresh(app, fork).state == "merged":
            return Verdict(True, "merged")
        onto = short_ref(landing.onto)
        return Verdict(False, f"its branch {landing.branch} is not merged into {onto} yet")
    missing = sorted(own.missing_from(git, parent))
    return Verdict(False, f"its work is not applied or merged: {few(missing)}")


def _branches(checkouts: Checkouts) -> list[str]:
    """The commits of those that its work may have been merged into, the likeliest first."""
    git, landing = worktrees.users_checkout(checkouts.parent), checkouts.conversation.landing
    named = [ref for ref in (landing and landing.onto, checkouts.worktree.start, "HEAD") if ref]
    upstreams = [f"{ref.removeprefix('refs/heads/')}@{{upstream}}" for ref in named]
    wanted = (
        *named,
        *upstreams,
        "refs/remotes/origin/HEAD",
        "refs/heads/main",
        "refs/heads/master",
    )
    found = (git.attempt("rev-parse", "--quiet", "--verify", f"{ref}^{{commit}}") for ref in wanted)
    return list(dict.fromkeys(result.text.strip() for result in found if not result.code))


def _why_nothing_is_left(checkouts: Checkouts, was_applied: bool) -> str:
    git, branch = checkouts.fork, f"refs/heads/{checkouts.worktree.branch}"
    if was_applied:
        return "applied"
    has_committed = any(
        line.startswith("commit") for line in git.lines("log", "-g", "--format=%gs", branch, "--")
    )
    return "merged" if checkouts.conversation.landing or has_committed else "empty"


def _is_within(git: Git, own: OwnWork, commit: str) -> bool:
    """Where the user has gone on editing beside it, every line that it added must be there."""
    merged = own.on(git, commit)
    if set(diffs.paths(git, commit, merged.tree)) - set(merged.conflicts):
        return False

    def lines(revision: str, path: str) -> Counter[bytes]:
        return Counter(git.attempt("cat-file", "blob", f"{revision}:{path}").output.splitlines())

    for path in merged.conflicts:
        added = lines(own.work, path) - lines(own.given, path)
        if not added or added - (lines(commit, path) - lines(own.given, path)):
            return False
    return True


def _has_more_than_landed(git: Git, own: OwnWork, fork: Conversation) -> bool:
    assert fork.landing is not None
    carried = OwnWork(fork.landing.given, fork.landing.work).on(git, own.given)
    return bool(carried.conflicts) or carried.tree != git.tree(own.work)


def _besides(checkouts: Checkouts, work: str, parent: str, losses: Losses) -> Iterator[str]:
    """What it holds apart from its own work."""
    git = checkouts.fork
    if losses.staying:
        yield "its folder has been moved or locked"
    if (branch := git.branch()) != checkouts.worktree.branch:
        yield f"it has {branch or 'a detached HEAD'} checked out"
    if losses.other_repositories:
        yield f"it has work in other repositories: {few(losses.other_repositories)}"
    if unwatched := [name for name in losses.unwatched if not _is_elsewhere(checkouts, name)]:
        yield f"it has changes that git does not watch: {few(unwatched)}"
    if ignored := [name for name in losses.ignored if not _is_elsewhere(checkouts, name)]:
        yield f"it has ignored files of its own: {few(ignored)}"
    if staged := _only_staged(git, work):
        yield f"it has staged changes that are in no file: {few(staged)}"
    if withdrawn := _withdrawn(checkouts, work, parent):
        yield f"it has changes that its parent has since stashed or discarded: {few(withdrawn)}"


def _is_elsewhere(checkouts: Checkouts, name: str) -> bool:
    """Whether each file there came from the set-up, or is as the parent has it."""
    git = checkouts.fork

    def is_known(path: Path) -> bool:
        relative = path.relative_to(git.top)
        theirs = checkouts.parent.top / relative
        if caches.is_generated(str(relative)) or supplied.is_as_supplied(git, path):
            return True
        if path.is_symlink() or not path.is_file():  # a link, a socket or a folder has no content
            return True
        return theirs.is_file() and filecmp.cmp(path, theirs, shallow=False)

    return all(map(is_known, _files_in(git.top / name)))


def _files_in(path: Path) -> Iterator[Path]:
    yield path
    for folder, subfolders, names in os.walk(path) if not path.is_symlink() else ():
        subfolders[:] = [name for name in subfolders if not caches.is_generated(name)]
        yield from (Path(folder, name) for name in names)


def _only_staged(git: Git, work: str) -> Sequence[str]:
    if (index := snapshots.staged(git)) is None:
        return git.unmerged()
    staged = {entry.path for entry in diffs.entries(git, "HEAD", index) if entry.is_file}
    return sorted(staged.intersection(diffs.paths(git, index, work)))


def _withdrawn(checkouts: Checkouts, work: str, parent: str) -> list[str]:
    """Uncommitted work that it was given, and of which it now has the only copy."""
    git = checkouts.fork
    given = merging.merge_base_of(checkouts, work)
    committed = (
        merges.merge_base(git, given, *_branches(checkouts)) if _branches(checkouts) else None
    )
    if not committed or not history.ours(git, given, committed):
        return []
    now, then = history.versions(git, parent), history.versions(git, committed)
    kept = set(now.values())
    for branch in _branches(checkouts):
        kept.update(
            v for revision in history.since(git, branch, committed) for v in revision.files.values()
        )
    had = (entry for entry in diffs.entries(git, committed, given) if entry.is_file)
    lost = (entry for entry in had if (entry.mode, entry.object) not in kept)
    return [entry.path for entry in lost if now.get(entry.path) == then.get(entry.path)]
