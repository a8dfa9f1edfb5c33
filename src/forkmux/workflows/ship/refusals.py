"""Why a fork's work cannot land, and the way out."""

import shlex
from collections.abc import Iterable

from forkmux.core.worktrees.checkouts import Checkouts
from forkmux.core.worktrees.own_work import OwnWork
from forkmux.model import NeedsUser
from forkmux.model.shipping import short_ref
from forkmux.model.text import listing
from forkmux.system.git import diffs, history, merges, refs
from forkmux.system.git.patches import Patch
from forkmux.workflows.ship.destination import Destination


def uncommitted(checkouts: Checkouts, patch: Patch, to: Destination) -> set[str]:
    """The paths in which the fork was given work that is still in no commit of the user's."""
    git = checkouts.fork
    commits = (_last_committed(checkouts, to), to.git.resolve("HEAD"), to.onto_commit)
    differing = [set(diffs.paths(git, commit, patch.before)) for commit in commits if commit]
    return set.intersection(*differing)


def conflict(
    checkouts: Checkouts, to: Destination, own: OwnWork, paths: Iterable[str], dirty: set[str]
) -> NeedsUser:
    name, git = checkouts.conversation.name, checkouts.fork
    conflicts = sorted({*own.conflicts, *paths})
    moved = {change.path: change.renamed_from for change in diffs.changes(git, *own.patch)}
    sync, onto = checkouts.command("sync"), short_ref(to.onto)
    resolve = "let the fork resolve it, and land again."
    if own.conflicts or any({path, moved.get(path)} & dirty for path in conflicts):
        cause = "depends on its parent's uncommitted changes"
        hint = f"Commit those, run `{sync}` if they have changed since, and land again."
    elif not own.patch.on(git, to.onto_commit).conflicts:
        theirs = to.tips[-1][:12] if to.remote and to.tips != [to.local] else to.branch
        cause = f"conflicts with what others have added to {to.branch}"
        hint = f"Run `{sync} --with {shlex.quote(theirs)}`, {resolve}"
    elif not to.earlier and (home := _branch_it_fits(checkouts, own.patch, to)):
        cause = f"builds on {home}, and conflicts with {onto}"
        hint = f"Land it with --onto {shlex.quote(home)}, or merge that into {onto} first."
    else:
        followed = checkouts.worktree.start or f"refs/heads/{checkouts.parent.branch()}"
        sync += "" if to.onto == followed else f" --with {shlex.quote(onto)}"
        cause, hint = f"conflicts with {onto}", f"Run `{sync}`, {resolve}"
    cause = f"The work of {name} {cause}. Nothing was landed."
    return NeedsUser(cause, hint, detail=listing(conflicts))


def _last_committed(checkouts: Checkouts, to: Destination) -> str | None:
    """The user's commit under what the fork was last given, even if they have amended it since."""
    git, base = checkouts.fork, checkouts.worktree.base
    known = [to.onto_commit, *to.tips, *filter(None, [to.git.resolve("HEAD")])]
    last = git.users_last(base)
    if last and not history.ours(git, last, *known):  # else it is a commit of another fork's
        return last
    return merges.merge_base(git, base, *known)


def _branch_it_fits(checkouts: Checkouts, patch: Patch, to: Destination) -> str | None:
    """A branch of the user's, with commits that the fork began from and that `onto` lacks."""
    git, last = checkouts.fork, _last_committed(checkouts, to)
    if last is None or git.contains(to.onto_commit, last):
        return None
    for branch in refs.branches(git, f"--contains={last}"):
        commit = git.run("rev-parse", f"refs/heads/{branch}")
        is_users = branch != checkouts.worktree.branch and not history.ours(git, commit, last)
        if is_users and not patch.on(git, commit).conflicts:
            return branch
    return None
