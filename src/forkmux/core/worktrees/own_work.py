"""All of a fork's own work, whatever has been synced and applied, as one patch.

A fork's files are what it was given plus its own work. An apply counts the work so far as given,
so each apply is taken out again here, but for what the target branch has since got as a commit.
"""

from collections.abc import Sequence

from forkmux.core.worktrees import given as giving
from forkmux.core.worktrees.checkouts import Checkouts
from forkmux.model import NamedTuple
from forkmux.system.git import Git, diffs, history, patches, snapshots
from forkmux.system.git.patches import Patch


class OwnWork(NamedTuple):
    patch: Patch
    conflicts: Sequence[str]  # where it cannot be told from the parent's uncommitted work
    was_applied: bool
    withdrawn: Sequence[str]  # applied, discarded by the parent, and then taken away by a sync


def of(checkouts: Checkouts, work: str, target: str, *others: str) -> OwnWork:
    """`work` is the fork's files. What it has from `target` or the `others` is not its own."""
    git, (applies, offered) = checkouts.fork, giving.exchanges(checkouts, target)
    with_all = given = without_any = giving.files(checkouts, work, offered, [target, *others])
    uncommitted: list[Patch] = []  # of each apply, the oldest first
    ever_committed: set[str] = set()
    withdrawn: set[str] = set()
    is_separable = True
    for apply in applies:
        reverted = apply.brought.taken_out_of(git, given)
        touched = {*reverted.conflicts, *diffs.paths(git, given, reverted.tree)}
        committed = _committed(git, apply, touched, given, target)
        # A later apply that was committed has replaced these lines.
        committed |= ever_committed.intersection(reverted.conflicts)
        earlier = apply.brought.taken_out_of(git, without_any) if ever_committed else reverted
        without_any = patches.as_commit(git, earlier.tree)
        # One commit may have several applies, of which the later renamed or deleted files.
        may_be_together = ever_committed and committed != touched and not earlier.conflicts
        if may_be_together and Patch(without_any, given).is_in_history(git, target, apply.before):
            committed = touched
        gone = _gone(git, apply, touched) - ever_committed
        withdrawn |= gone - _committed(git, apply, gone, apply.after, target)
        ever_committed |= committed
        is_separable = is_separable and committed.issuperset(reverted.conflicts)
        if committed != touched:
            uncommitted.insert(0, _without(git, apply.brought, committed | gone))
        kept = snapshots.with_paths_from(git, reverted.tree, given, committed)
        given = patches.as_commit(git, kept)
    if is_separable:
        return OwnWork(Patch(given, work), [], bool(applies), sorted(withdrawn))
    patch, conflicts = _replayed(git, target, [*uncommitted, Patch(with_all, work)])
    return OwnWork(patch, conflicts, bool(applies), sorted(withdrawn))


def _committed(git: Git, apply: giving.Apply, paths: set[str], given: str, target: str) -> set[str]:
    """Those of the paths in which a commit of `target` has, or once had, what was applied."""
    revisions = history.since(git, target, apply.before) if paths else []
    if not revisions:
        return set()
    with_it = history.versions(git, given), history.versions(git, apply.after)
    found = {
        path
        for revision in revisions
        for path in paths.intersection(revision.files)
        if any(revision.files[path] == files.get(path) for files in with_it)
    }
    # The user may have edited other lines of a file, or renamed it, before they committed.
    # After a later rename, that commit has the file under the name that it was applied with.
    old_names = set(apply.brought.paths(git)) - paths if found != paths else set()
    for commit in patches.likeliest(revisions, (paths - found) | old_names):
        if (missing := apply.brought.missing_from(git, commit)) <= paths:
            found |= paths - missing
        if found == paths:
            break
    return found


def _gone(git: Git, apply: giving.Apply, touched: set[str]) -> set[str]:
    """Its paths from which there was nothing to take out. After a rename that cannot be told."""
    paths = set(apply.brought.paths(git))
    return paths - touched if touched <= paths else set()


def _without(git: Git, patch: Patch, paths: set[str]) -> Patch:
    tree = snapshots.with_paths_from(git, patch.after, patch.before, paths)
    return Patch(patch.before, patches.as_commit(git, tree))


def _replayed(git: Git, target: str, parts: list[Patch]) -> tuple[Patch, list[str]]:
    """For when the parent has edited lines that were applied, and a sync has brought that back."""
    commit, conflicts = target, set()
    for part in parts:
        merged = part.on(git, commit)
        commit = patches.as_commit(git, merged.tree)
        conflicts.update(merged.conflicts)
    return Patch(target, commit), sorted(conflicts)
