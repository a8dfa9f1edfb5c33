"""Bringing a fork's work into its parent's files, as uncommitted changes."""

from collections.abc import Callable
from typing import TypeVar

from forkmux.core import App, journal
from forkmux.core.journal import Steps
from forkmux.core.worktrees import changes, exclusive, merge_steps, merging
from forkmux.core.worktrees.checkouts import Checkouts, checkouts_of
from forkmux.core.worktrees.exclusive import RequireIdle
from forkmux.model import NamedTuple, NeedsUser
from forkmux.model.changes import Change
from forkmux.model.conversation import Conversation
from forkmux.model.text import listing
from forkmux.system.git import diffs, merges

T = TypeVar("T")
# It gives the tree that has only a part of the work.
Choose = Callable[[changes.Work], str]


class Applied(NamedTuple):
    work: changes.Work
    files: list[Change]  # how the parent's files changed; none if there was nothing new


def apply(
    app: App,
    conversation: Conversation,
    *,
    timeout: float | None = None,
    choose: Choose | None = None,
) -> Applied:
    """`timeout` is how long to wait for a busy agent. A conflict raises NeedsUser."""
    checkouts = checkouts_of(app, conversation, pull=False)

    def attempt(require_idle: RequireIdle) -> Applied:
        summary = f"the apply of {conversation.name}"
        with journal.begin(app, "apply", summary, undoable=True) as steps:
            return bring_in(app, steps, checkouts, require_idle, choose)

    return between_turns(app, checkouts, timeout, attempt)


def between_turns(
    app: App, checkouts: Checkouts, timeout: float | None, work: Callable[[RequireIdle], T]
) -> T:
    return exclusive.run(app, checkouts, [checkouts.fork.top, checkouts.parent.top], timeout, work)


class Trial(NamedTuple):
    work: changes.Work  # what would go in
    before: str  # the parent's files without it
    after: str
    tip: str  # for the fork's branch: a commit of all its files, which descends from the work's


def try_out(app: App, checkouts: Checkouts, choose: Choose | None = None) -> Trial:
    """Raises if the work cannot go in."""
    name, parent = checkouts.conversation.name, checkouts.parent
    merging.require_settled(parent, "nothing can be applied")
    with app.progress_if_slow(f"Merging the work of {name}"):
        work = changes.measured(checkouts, merging.finished_work(app, checkouts))
        work, tip = _divided(work, choose(work)) if choose else (work, work.commit)
        before = merging.parent_now(app, checkouts)
        merged = merges.trial(parent, before, work.commit)
    if merged.conflicts:
        cause = f"The work of {name} conflicts with its parent's, so nothing was changed."
        sync = checkouts.command("sync") + (" --parent" if checkouts.worktree.start else "")
        hint = f"Run `{sync}`, let the fork resolve it, and try again."
        raise NeedsUser(cause, hint, detail=listing(merged.conflicts))
    if checkouts.conversation.host:
        _require_no_new_submodule(checkouts, before, merged.tree)
    merging.require_clear_way(app, parent, before, merged.tree)
    after = parent.commit(merged.tree, [before, work.commit], merging.APPLY)
    return Trial(work, before, after, tip)


def _require_no_new_submodule(checkouts: Checkouts, before: str, after: str) -> None:
    """A host sends commits only for the repositories that are here already."""
    entries = diffs.entries(checkouts.parent, before, after)
    if added := [entry.path for entry in entries if entry.is_submodule and not entry.was_submodule]:
        fork = checkouts.conversation
        cause = f"{fork.name} has added a submodule on {fork.host}, so nothing was changed."
        hint = (
            "Add it here too, with `git submodule add`, and try again. `land` needs no such step."
        )
        raise NeedsUser(cause, hint, detail=listing(added))


def _divided(work: changes.Work, part: str) -> tuple[changes.Work, str]:
    """As if the fork had taken the rest out, and put it back after the apply.

    So whatever reads its history later finds an ordinary apply, and the rest as newer work.
    """
    git = work.checkouts.fork
    if part == (whole := git.tree(work.commit)):
        return work, work.commit
    chosen = git.commit(part, [work.commit], "Set aside what is not being applied")
    tip = git.commit(whole, [chosen], "Put back what was not applied")
    return changes.measured(work.checkouts, chosen), tip


def bring_in(
    app: App,
    steps: Steps,
    checkouts: Checkouts,
    require_idle: RequireIdle,
    choose: Choose | None = None,
) -> Applied:
    """As part of an operation, from `between_turns`."""
    parent, base = checkouts.parent, checkouts.worktree.base
    work, before, after, tip = try_out(app, checkouts, choose)
    require_idle()
    if not work.files:
        return Applied(work, [])
    merging.checkpoint(checkouts, tip)
    with app.progress_if_slow("Writing the files"):
        kept = merge_steps.write_files(app, steps, parent, before, after, checkouts.fork)
    old_base, place = parent.run("rev-parse", base), (str(parent.common), str(parent.top))
    branch = checkouts.worktree.branch
    steps.record(merge_steps.Applied(*place, branch, base, old_base, before, after))
    parent.set_ref(base, after)
    steps.record(released := merge_steps.CommitsReleased(kept.common, kept.ref, after))
    released.take(parent)
    return Applied(work, diffs.changes(parent, before, after))
