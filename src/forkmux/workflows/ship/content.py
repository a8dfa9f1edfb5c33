"""The files and the parents of the commit that `land` makes."""

from pathlib import Path

from forkmux.core.project import supplied
from forkmux.core.worktrees import own_work
from forkmux.core.worktrees.checkouts import Checkouts
from forkmux.model import NamedTuple, NeedsUser
from forkmux.model.changes import Change
from forkmux.model.shipping import Landing
from forkmux.model.text import listing
from forkmux.system.git import Git, diffs, history, merges, patches, refs, snapshots
from forkmux.system.git.patches import Patch
from forkmux.workflows.ship import refusals
from forkmux.workflows.ship.destination import Destination


class Content(NamedTuple):
    patch: Patch  # all the fork's own work
    tree: str
    parents: list[str]
    files: list[Change]  # how the fork's work changes the branch
    left_behind: list[str]  # where the fork's files also have uncommitted work of the parent's
    supplied: list[str]  # copies of the parent's ignored files, which the fork does not ignore
    withdrawn: list[str]  # landed once, and since taken from the fork by a sync

    @property
    def is_new(self) -> bool:
        return bool(self.files) or len(self.parents) > 1


class _Result(NamedTuple):
    tree: str
    conflicts: list[str]
    before: str  # the files without the fork's new work
    parents: list[str]


def compose(checkouts: Checkouts, work: str, to: Destination) -> Content:
    """`work` is a commit of the fork's files. Raises NeedsUser if they cannot be landed."""
    git, earlier, tip = checkouts.fork, to.earlier, _joined_tips(checkouts, to)
    users = [to.onto_commit, *to.tips, *refs.main_lines(to.git, to.onto, "HEAD")]
    if earlier and git.contains(work, earlier.commits[-1]):  # it has been given its own branch
        users, earlier = [tip, *users], None
    own = own_work.of(checkouts, work, *users)
    patch, copies = _without_copies(git, own.patch)
    result = _on_branch(git, patch, earlier, tip, to, _trunk_in(git, work, checkouts, to))
    uncommitted = refusals.uncommitted(checkouts, patch, to)
    if own.conflicts or result.conflicts:
        raise refusals.conflict(checkouts, to, own, result.conflicts, uncommitted)
    # The parent took these away, and not the fork, so the branch keeps them.
    changed = diffs.paths(git, result.before, result.tree)
    withdrawn = sorted(set(own.withdrawn).intersection(changed))
    untouched = set(withdrawn).difference(patch.paths(git))
    tree = snapshots.with_paths_from(git, result.tree, result.before, untouched)
    left_behind = sorted(uncommitted.intersection(diffs.paths(git, tree, work)))
    files = diffs.changes(git, result.before, tree)
    return Content(patch, tree, result.parents, files, left_behind, copies, withdrawn)


def _joined_tips(checkouts: Checkouts, to: Destination) -> str:
    if len(to.tips) == 1:
        return to.tips[0]
    merged = merges.trial(checkouts.fork, *to.tips)
    if merged.conflicts:
        raise NeedsUser(
            f"The branch {to.branch} has commits that conflict with those that others have pushed.",
            "Merge the two with git, and land again.",
            detail=listing(merged.conflicts),
        )
    return checkouts.fork.commit(merged.tree, to.tips, "Both tips")


def _without_copies(git: Git, patch: Patch) -> tuple[Patch, list[str]]:
    """A fork that rewrites .gitignore must not publish the user's .env."""
    copied = set(supplied.copies(git))
    added = (e.path for e in diffs.entries(git, *patch) if e.status == "A") if copied else ()
    found = [path for path in added if copied & {path, *map(str, Path(path).parents)}]
    if not found:
        return patch, []
    tree = snapshots.with_paths_from(git, patch.after, None, found)
    return Patch(patch.before, patches.as_commit(git, tree)), found


def _trunk_in(git: Git, work: str, checkouts: Checkouts, to: Destination) -> str | None:
    """The newest commit that the fork has of the line into which its branch is to be merged."""
    remote = checkouts.conversation.remote_branch
    is_on_pull_request = bool(remote and to.onto == f"refs/remotes/{remote.remote}/{remote.name}")
    lines = refs.main_lines(to.git) if is_on_pull_request else refs.with_upstream(to.git, to.onto)
    return next(iter(git.merge_bases(work, *lines)), None) if lines else None


def _on_branch(
    git: Git, patch: Patch, earlier: Landing | None, tip: str, to: Destination, trunk: str | None
) -> _Result:
    """Only the work since the last landing, and as a plain commit if that is possible."""
    carried = merges.Merged(git.tree(patch.before), [], [])
    if earlier:
        carried = Patch(earlier.given, earlier.work).on(git, patch.before)
    new = Patch(patches.as_commit(git, carried.tree), patch.after)
    added = new.on(git, tip)
    plain = _Result(added.tree, sorted({*carried.conflicts, *added.conflicts}), tip, to.tips)
    grounds = []
    if trunk and merges.trial(git, tip, trunk).conflicts:  # which the fork has had to resolve
        grounds = [trunk]
    if earlier and plain.conflicts:
        older = [] if carried.conflicts else git.merge_bases(tip, to.onto_commit)[:1]
        grounds += [*older, *filter(None, [trunk]), to.onto_commit]
    commits = git.lines("rev-list", *to.tips, f"^{to.onto_commit}", "--") if grounds else []
    ours = to.earlier.commits if to.earlier else ()
    by_others = history.changed_by(git, [commit for commit in commits if commit not in ours])
    for ground in dict.fromkeys(grounds):
        result = _on_ground(git, patch, new, tip, ground, set(carried.conflicts), by_others)
        if not result.conflicts:
            return result._replace(parents=[*to.tips, *result.parents])
    return plain


def _on_ground(
    git: Git, patch: Patch, new: Patch, tip: str, ground: str, stuck: set[str], by_others: set[str]
) -> _Result:
    """With the commit `ground` merged in, which is its one parent unless the branch has it.

    A file in which the new work conflicts is landed afresh there, unless others have changed it.
    """
    joined, afresh = merges.trial(git, tip, ground), patch.on(git, ground)
    before = patches.as_commit(git, joined.tree)
    added = new.on(git, before)
    # Where the ground's side is not among what the fork was given, the new work itself has it.
    theirs = Patch(merges.merge_base(git, tip, ground) or tip, ground)
    in_new_work = theirs.missing_from(git, patch.before) if joined.conflicts else set()
    in_new_work &= set(new.paths(git))
    stuck = stuck | set(added.conflicts) | (set(joined.conflicts) - in_new_work)
    tree = snapshots.with_paths_from(git, added.tree, afresh.tree, stuck)
    conflicts = sorted(stuck & {*afresh.conflicts, *by_others})
    return _Result(tree, conflicts, before, [] if git.contains(tip, ground) else [ground])
