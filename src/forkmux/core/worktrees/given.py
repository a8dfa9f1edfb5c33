"""What a fork has been given and what it has handed over, as the history of its base tells."""

from forkmux.core.worktrees import merging
from forkmux.core.worktrees.checkouts import Checkouts
from forkmux.model import NamedTuple, NeedsUser
from forkmux.model.text import listing
from forkmux.system.git import Git, history, merges, patches, snapshots
from forkmux.system.git.patches import Patch

_SHORTEST_LINE = 4  # bytes. A shorter one, such as a brace, is no sign of where it came from


class Apply(NamedTuple):
    brought: Patch
    before: str  # the parent's files
    after: str


class Exchanges(NamedTuple):
    applies: list[Apply]  # the newest first
    snapshots: list[str]  # of each sync, and last the commit that it started from


def exchanges(checkouts: Checkouts, target: str) -> Exchanges:
    """But for those that `target` has. Each snapshot's last parent is the base before it."""
    git, found = checkouts.fork, Exchanges([], [])
    commit = git.run("rev-parse", checkouts.worktree.base)
    ours = history.ours(git, commit, target)
    while (made := ours.get(commit)) and made.parents:
        if made.subject == merging.APPLY:
            before, work = made.parents
            start = merges.merge_base(git, work, before) or before
            found.applies.append(Apply(Patch(start, work), before, commit))
            commit = ours[before].parents[-1] if before in ours else before
        elif made.subject == merging.PARENT_SNAPSHOT:
            found.snapshots.append(commit)
            commit = made.parents[-1]
        else:
            break
    found.snapshots.append(commit)
    return found


def files(checkouts: Checkouts, work: str, offered: list[str], users: list[str]) -> str:
    """A commit of what is in `work` and came from elsewhere, applied work included.

    `offered` are the fork's snapshots, and `users` are commits of the user's, the target first.
    """
    git, base = checkouts.fork, checkouts.worktree.base
    known = [base, *users, *filter(None, [checkouts.parent.resolve("HEAD")])]
    known += _snapshots_of_others(git, work, known)
    bases = git.merge_bases(work, *known)
    # Where two of them conflict the first wins, and that must be the target's side.
    bases.sort(key=lambda commit: not git.contains(users[0], commit))
    given = merges.joined(git, bases) or merging.merge_base_of(checkouts, work)
    for snapshot in offered:
        if git.contains(work, snapshot):
            break
        if committed := merges.merge_base(git, snapshot, *users):
            given = _with_what_stayed(checkouts, given, work, Patch(committed, snapshot))
    return given


def _snapshots_of_others(git: Git, work: str, known: list[str]) -> list[str]:
    """Those that came with another fork's branch, which this one has merged."""
    found = history.ours(git, work, *known)
    own_line = set(git.lines("rev-list", "--first-parent", work, "--")) if found else set()
    # An apply that was undone has left the base's history, with the snapshots around it.
    undone = [
        commit
        for commit, made in found.items()
        if made.subject == merging.APPLY and made.parents[-1] in own_line
    ]
    return [
        commit
        for commit, made in found.items()
        if made.subject == merging.PARENT_SNAPSHOT
        and not made.is_rewritten
        and not any(git.contains(commit, one) or git.contains(one, commit) for one in undone)
    ]


def _with_what_stayed(checkouts: Checkouts, given: str, work: str, uncommitted: Patch) -> str:
    """For a snapshot that is not in the fork's history, whose changes may still be in its files.

    They are after an amend, a soft reset, or a stash during a sync. They are not after a hard
    reset, or a merge that was aborted.
    """
    git = checkouts.fork
    unknown, absent = uncommitted.missing_from(git, given), uncommitted.missing_from(git, work)
    own = Patch(given, work)
    if mixed := [path for path in sorted(unknown & absent) if _share(git, own, uncommitted, path)]:
        raise NeedsUser(
            f"{checkouts.conversation.name} has amended or reset a commit, so its own work cannot "
            "be told from its parent's uncommitted work.",
            f"Run `{checkouts.command('sync')} --parent`, let the fork resolve it, and try again.",
            detail=listing(mixed),
        )
    merged = uncommitted.on(git, given).tree
    return patches.as_commit(git, snapshots.with_paths_from(git, given, merged, unknown - absent))


def _share(git: Git, one: Patch, other: Patch, path: str) -> bool:
    both = one.added_lines(git, path) & other.added_lines(git, path)
    return any(len(line.strip()) >= _SHORTEST_LINE for line in both)
