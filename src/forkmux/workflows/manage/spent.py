"""Whether a fork's own work is all somewhere else: applied, merged, or none at all."""

from collections.abc import Iterable

from forkmux.core import App
from forkmux.core.worktrees import merging, own_work, pull_requests
from forkmux.core.worktrees.checkouts import Checkouts, checkouts_of
from forkmux.core.worktrees.removal import Losses
from forkmux.model import NamedTuple, few
from forkmux.model.conversation import Conversation
from forkmux.model.shipping import Landing, short_ref
from forkmux.system.git import Git, diffs, patches, refs, worktrees
from forkmux.system.git.patches import Patch
from forkmux.workflows.manage import holdings


class Verdict(NamedTuple):
    is_spent: bool
    reason: str  # applied, merged or empty; or else what it holds


def judge(app: App, fork: Conversation, losses: Losses) -> Verdict:
    checkouts = checkouts_of(app, fork)
    work, parent = merging.resolved_work(app, checkouts), merging.parent_now(app, checkouts)
    named = filter(None, [fork.landing and fork.landing.onto, checkouts.worktree.start, "HEAD"])
    branches = refs.main_lines(worktrees.users_checkout(checkouts.parent), *named) or [parent]
    own = own_work.of(checkouts, work, *branches)
    verdict = _of_own_work(app, checkouts, own, work, parent, branches)
    if not verdict.is_spent:
        return verdict
    held = holdings.besides_work(app, checkouts, Patch(own.patch.before, work), parent, losses)
    return next((Verdict(False, reason) for reason in held), verdict)


def _of_own_work(
    app: App,
    checkouts: Checkouts,
    own: own_work.OwnWork,
    work: str,
    parent: str,
    branches: list[str],
) -> Verdict:
    git, fork, patch = checkouts.fork, checkouts.conversation, own.patch
    if own.conflicts:
        return _unapplied(own.conflicts)
    landing = fork.landing if fork.landing and _is_all(git, fork.landing, patch) else None
    if landing and any(patches.has_branch(git, one, landing.commits[-1]) for one in branches):
        return Verdict(True, "merged")
    if own.withdrawn:
        return Verdict(False, f"its parent discarded work that was applied: {few(own.withdrawn)}")
    if own.was_applied and not landing:
        # It may have taken back some of what was applied, which the patch does not show.
        since = Patch(merging.merge_base_of(checkouts, work), work)
        if taken_back := since.missing_from(git, parent).difference(patch.paths(git)):
            return _unapplied(taken_back)
    if not patch.paths(git):
        return Verdict(True, "applied" if own.was_applied else _why_empty(checkouts, branches))
    if own.was_applied and _is_within(git, patch, parent):
        return Verdict(True, "applied")
    if any(patch.is_in_history(git, branch, work) for branch in branches):
        return Verdict(True, "merged")
    if not (missing := patch.missing_from(git, parent)):
        return Verdict(True, "applied")
    return _by_the_forge(app, checkouts, landing) if landing else _unapplied(missing)


def _unapplied(paths: Iterable[str]) -> Verdict:
    return Verdict(False, f"its work is not applied or merged: {few(sorted(paths))}")


def _by_the_forge(app: App, checkouts: Checkouts, landing: Landing) -> Verdict:
    """For work that is all on a branch, which the user may not have pulled since its merge."""
    fork = checkouts.conversation
    pushed = fork.remote_branch.pushed if fork.remote_branch and fork.pull_request else None
    is_proposed = pushed and checkouts.fork.contains(pushed, landing.commits[-1])
    if is_proposed and pull_requests.refresh(app, fork).state == "merged":
        return Verdict(True, "merged")
    onto = short_ref(landing.onto)
    return Verdict(False, f"its branch {landing.branch} is not merged into {onto} yet")


def _is_all(git: Git, landing: Landing, patch: Patch) -> bool:
    """Whether the fork has done nothing since that landing."""
    carried = Patch(landing.given, landing.work).on(git, patch.before)
    return not carried.conflicts and carried.tree == git.tree(patch.after)


def _why_empty(checkouts: Checkouts, branches: list[str]) -> str:
    """A branch that git has merged leaves no difference either."""
    git = checkouts.fork
    has_moved = not git.contains(checkouts.worktree.base, "HEAD")
    is_merged = has_moved and any(git.contains(branch, "HEAD") for branch in branches)
    return "merged" if is_merged or checkouts.conversation.landing else "empty"


def _is_within(git: Git, patch: Patch, commit: str) -> bool:
    """It conflicts only where the user has since put lines of their own beside it."""
    merged = patch.on(git, commit)
    if not set(diffs.paths(git, commit, merged.tree)) <= set(merged.conflicts):
        return False
    for path in merged.conflicts:
        theirs = iter(patches.lines_of(git, commit, path))
        is_in_order = all(line in theirs for line in patches.lines_of(git, patch.after, path))
        removed = Patch(patch.after, patch.before).added_lines(git, path)
        if not is_in_order or removed & Patch(patch.after, commit).added_lines(git, path):
            return False
    return True
