"""All of a fork's own work, whatever has been synced and applied, as one change.

A fork's files are what it was given plus its own work. An apply counts the work so far as given,
so each apply is taken out again here, but for what the target branch has since got as a commit.
"""

from collections.abc import Iterator, Sequence

from forkmux.core.worktrees import changes, merging
from forkmux.core.worktrees.checkouts import Checkouts
from forkmux.model import NamedTuple, NeedsUser
from forkmux.system.git import Git, diffs, history, merges, snapshots

_MOST_TRIALS = 8  # commits that are tried, each by a merge, for holding a change


class OwnWork(NamedTuple):
    """The change from one commit to another. Neither need be related to any branch."""

    given: str
    work: str
    conflicts: Sequence[str] = ()  # where it cannot be told from the parent's uncommitted work

    def on(self, git: Git, commit: str) -> merges.Merged:
        return merges.trial(git, commit, self.work, base=self.given, strict=True)

    def paths(self, git: Git) -> list[str]:
        return diffs.paths(git, self.given, self.work)

    def missing_from(self, git: Git, commit: str) -> set[str]:
        """The paths in which that commit does not have it."""
        merged = self.on(git, commit)
        return {*merged.conflicts, *diffs.paths(git, commit, merged.tree)}


class _Apply(NamedTuple):
    brought: OwnWork
    before: str  # the parent's files
    after: str

    def taken_out_of(self, git: Git, commit: str) -> merges.Merged:
        return OwnWork(self.brought.work, self.brought.given).on(git, commit)


def of(checkouts: Checkouts, work: str, target: str, *others: str) -> OwnWork:
    """`work` is the fork's files. What it has from `target` or the `others` is not its own."""
    git, known = (
        checkouts.fork,
        [target, *others, *filter(None, [checkouts.parent.resolve("HEAD")])],
    )
    merge_base = given = without_any = _merge_base(checkouts, work, known)
    uncommitted: list[OwnWork] = []  # of each apply, the oldest first
    ever_committed: set[str] = set()
    is_separable = True
    for apply in _applies(checkouts, target):
        reverted = apply.taken_out_of(git, given)
        touched = {*reverted.conflicts, *diffs.paths(git, given, reverted.tree)}
        committed = _committed(git, apply, touched, given, target)
        # A later apply that was committed has replaced these lines.
        committed |= ever_committed.intersection(reverted.conflicts)
        earlier = apply.taken_out_of(git, without_any) if ever_committed else reverted
        without_any = _commit(git, earlier.tree)
        if ever_committed and committed != touched and not earlier.conflicts:
            # One commit may have several applies, of which the later renamed or deleted files.
            together = OwnWork(without_any, given)
            committed = touched if is_in_history(git, together, target, apply.before) else committed
        ever_committed |= committed
        is_separable = is_separable and committed.issuperset(reverted.conflicts)
        if committed != touched:
            uncommitted.insert(0, _remainder(git, apply.brought, touched, committed))
        given = _commit(git, snapshots.with_paths_from(git, reverted.tree, given, committed))
    if is_separable:
        return OwnWork(given, work)
    return _replayed(git, target, [*uncommitted, OwnWork(merge_base, work)])


def was_applied(checkouts: Checkouts, target: str) -> bool:
    return any(_applies(checkouts, target))


def is_in_history(git: Git, own: OwnWork, target: str, since: str) -> bool:
    """Whether a commit that `since` lacks has all of it, as after a squash merge."""
    revisions = history.since(git, target, since)
    likely = _likeliest(revisions, set(own.paths(git)))
    return any(not own.missing_from(git, commit) for commit in [target, *likely])


def _merge_base(checkouts: Checkouts, work: str, known: list[str]) -> str:
    """As `merging.merge_base_of`, and right even if the fork has amended what it was given."""
    git, name = checkouts.fork, checkouts.conversation.name
    dropped = [c for c in changes.dropped_commits(checkouts, work) if history.ours(git, c, *known)]
    if not all(git.contains(work, user) for c in dropped for user in git.merge_bases(c, *known)):
        raise NeedsUser(
            f"{name} has reset or rebased its branch, so its own work cannot be told from its "
            "parent's uncommitted work.",
            f"Read `{checkouts.command('diff')}`, and bring it in with `forkmux apply`.",
        )
    whole = git.commit(git.tree(work), [work, *dropped], "With what it dropped")
    bases = git.merge_bases(whole, checkouts.worktree.base, *known)
    # Where two of them conflict the first wins, and that must be the target's side.
    bases.sort(key=lambda base: not git.contains(known[0], base))
    return merges.joined(git, bases) or merging.merge_base_of(checkouts, work)


def _applies(checkouts: Checkouts, target: str) -> Iterator[_Apply]:
    """The newest first. Each snapshot's last parent is the base that came before it."""
    git = checkouts.fork
    commit = git.run("rev-parse", checkouts.worktree.base)
    ours = history.ours(git, commit, target)
    while (made := ours.get(commit)) and made.parents:
        if made.subject == merging.APPLY:
            before, work = made.parents
            given = merges.merge_base(git, work, before) or before
            yield _Apply(OwnWork(given, work), before, commit)
            commit = before
        elif made.subject == merging.PARENT_SNAPSHOT:
            commit = made.parents[-1]
        else:
            return


def _committed(git: Git, apply: _Apply, paths: set[str], given: str, target: str) -> set[str]:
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
    for commit in _likeliest(revisions, paths - found):
        if (missing := apply.brought.missing_from(git, commit)) <= paths:
            found |= paths - missing
        if found == paths:
            break
    return found


def _likeliest(revisions: list[history.Revision], paths: set[str]) -> list[str]:
    """The commits that changed most of these paths, and among equals the oldest."""
    counts = {r.commit: len(paths.intersection(r.files)) for r in reversed(revisions)}
    return sorted(filter(counts.get, counts), key=lambda commit: -counts[commit])[:_MOST_TRIALS]


def _remainder(git: Git, brought: OwnWork, touched: set[str], committed: set[str]) -> OwnWork:
    """Less what was committed, and what the parent has discarded and a sync has withdrawn."""
    paths = set(brought.paths(git))
    withdrawn = paths - touched if touched <= paths else set()  # else one has been renamed
    tree = snapshots.with_paths_from(git, brought.work, brought.given, committed | withdrawn)
    return brought._replace(work=_commit(git, tree))


def _replayed(git: Git, target: str, parts: list[OwnWork]) -> OwnWork:
    """For when the parent has edited lines that were applied, and a sync has brought that back."""
    commit, conflicts = target, set()
    for part in parts:
        merged = part.on(git, commit)
        commit = _commit(git, merged.tree)
        conflicts.update(merged.conflicts)
    return OwnWork(target, commit, sorted(conflicts))


def _commit(git: Git, tree: str) -> str:
    return git.commit(tree, [], "Files, for a merge")
