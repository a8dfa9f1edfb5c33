"""The files and the parents of the commit that `land` makes."""

import shlex
from collections.abc import Iterable

from forkmux.core.worktrees import own_work
from forkmux.core.worktrees.checkouts import Checkouts
from forkmux.core.worktrees.own_work import OwnWork
from forkmux.model import NamedTuple, NeedsUser
from forkmux.model.changes import Change
from forkmux.model.shipping import Landing, short_ref
from forkmux.model.text import listing
from forkmux.system.git import Git, diffs, history, merges, snapshots
from forkmux.workflows.ship.destination import Destination


class Content(NamedTuple):
    own: OwnWork
    tree: str
    parents: list[str]
    files: list[Change]  # how the fork's work changes the branch
    left_behind: list[str]  # where the fork's files also have uncommitted work of the parent's

    @property
    def is_new(self) -> bool:
        return bool(self.files) or len(self.parents) > 1


def compose(checkouts: Checkouts, work: str, to: Destination) -> Content:
    """`work` is a commit of the fork's files. Raises NeedsUser if they cannot be landed."""
    git, earlier = checkouts.fork, to.earlier
    tip = _joined_tips(checkouts, to)
    if earlier and git.contains(work, earlier.commits[-1]):  # it has been given its own branch
        own, earlier = own_work.of(checkouts, work, tip, to.onto_commit), None
    else:
        own = own_work.of(checkouts, work, to.onto_commit, *to.tips)
    uncommitted = _uncommitted(checkouts, own, to)
    if earlier and not own.conflicts:
        merged, before, parents = _further(git, own, earlier, tip, to)
    else:
        merged, before, parents = own.on(git, tip), tip, to.tips
    if own.conflicts or merged.conflicts:
        raise _conflict(checkouts, to, own, merged.conflicts, uncommitted)
    differing = set(diffs.paths(git, merged.tree, work))
    files = diffs.changes(git, before, merged.tree)
    return Content(own, merged.tree, parents, files, sorted(uncommitted & differing))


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


def _further(
    git: Git, own: OwnWork, earlier: Landing, tip: str, to: Destination
) -> tuple[merges.Merged, str, list[str]]:
    """Only the work since the last landing. Also the files without it, and the parents.

    A file in which that conflicts is landed afresh, unless someone else has changed it there. If
    that takes newer commits of `onto`, as after a sync that had conflicts, `onto` is merged in.
    """
    carried = OwnWork(earlier.given, earlier.work).on(git, own.given)
    new = OwnWork(git.commit(carried.tree, [], "The work that has landed"), own.work)
    added = new.on(git, tip)
    if not (carried.conflicts or added.conflicts):
        return added, tip, to.tips
    commits = git.lines("rev-list", *to.tips, f"^{to.onto_commit}", "--")
    by_others = history.changed_by(git, [c for c in commits if c not in earlier.commits])
    older = [] if carried.conflicts else git.merge_bases(tip, to.onto_commit)[:1]
    for ground in dict.fromkeys([*older, to.onto_commit]):
        joined, afresh = merges.trial(git, tip, ground), own.on(git, ground)
        before = git.commit(joined.tree, [], "The branch, with what it is on top of")
        added = new.on(git, before)
        stuck = {*carried.conflicts, *joined.conflicts, *added.conflicts}
        if not (conflicts := sorted(stuck & {*afresh.conflicts, *by_others})):
            break
    tree = snapshots.with_paths_from(git, added.tree, afresh.tree, stuck)
    parents = to.tips if git.contains(tip, ground) else [*to.tips, ground]
    return merges.Merged(tree, conflicts, []), before, parents


def _uncommitted(checkouts: Checkouts, own: OwnWork, to: Destination) -> set[str]:
    """The paths in which the fork was given work that is still in no commit of the user's."""
    git = checkouts.fork
    known = [to.onto_commit, *to.tips, *filter(None, [to.git.resolve("HEAD")])]
    committed = merges.merge_base(git, checkouts.worktree.base, *known) or to.onto_commit
    now = to.git.resolve("HEAD") or to.onto_commit
    differing = (set(diffs.paths(git, commit, own.given)) for commit in (now, to.onto_commit))
    return set(diffs.paths(git, committed, own.given)).intersection(*differing)


def _conflict(
    checkouts: Checkouts, to: Destination, own: OwnWork, paths: Iterable[str], uncommitted: set[str]
) -> NeedsUser:
    name, git = checkouts.conversation.name, checkouts.fork
    conflicts = sorted({*own.conflicts, *paths})
    moved = {c.path: c.renamed_from for c in diffs.changes(git, own.given, own.work)}
    sync = checkouts.command("sync")
    if own.conflicts or any({path, moved.get(path)} & uncommitted for path in conflicts):
        cause = f"The work of {name} depends on its parent's uncommitted changes."
        hint = f"Commit those, run `{sync}` if they have changed since, and land again."
        return NeedsUser(f"{cause} Nothing was landed.", hint, detail=listing(conflicts))
    other = short_ref(to.onto)
    if not own.on(git, to.onto_commit).conflicts:
        is_fetched = to.remote and to.tips != [to.local]
        other = to.tips[-1][:12] if is_fetched else to.branch
        cause = f"The work of {name} conflicts with what others have added to {to.branch}."
    else:
        cause = f"The work of {name} conflicts with {other}."
    is_followed = to.onto == (checkouts.worktree.start or f"refs/heads/{checkouts.parent.branch()}")
    if other != short_ref(to.onto) or not is_followed:
        sync += f" --with {shlex.quote(other)}"
    hint = f"Run `{sync}`, let the fork resolve it, and land again."
    return NeedsUser(f"{cause} Nothing was landed.", hint, detail=listing(conflicts))
