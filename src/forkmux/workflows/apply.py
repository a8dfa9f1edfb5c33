"""Bringing a fork's work into its parent's files, as uncommitted changes."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from forkmux.model.conversation import Conversation
from forkmux.model.errors import NeedsUser
from forkmux.model.text import listing
from forkmux.system.git import diffs, merges
from forkmux.system.git.diffs import Change
from forkmux.workflows import changes, exclusive, file_changes, journal, pairs
from forkmux.workflows.app import App
from forkmux.workflows.changes import Work
from forkmux.workflows.exclusive import RequireIdle
from forkmux.workflows.journal import Steps
from forkmux.workflows.pairs import Pair
from forkmux.workflows.progress import progress
from forkmux.workflows.steps import merging

T = TypeVar("T")


class Applied(NamedTuple):
    work: Work
    files: list[Change]  # how the parent's files changed; none if there was nothing new


def apply(app: App, conversation: Conversation, *, timeout: float | None = None) -> Applied:
    """`timeout` is how long to wait for a busy agent. A conflict raises NeedsUser."""
    pair = pairs.pair_of(app, conversation)

    def attempt(require_idle: RequireIdle) -> Applied:
        with journal.begin(
            app, "apply", f"the apply of {conversation.name}", undoable=True
        ) as steps:
            return bring_in(app, steps, pair, require_idle)

    return between_turns(app, pair, timeout, attempt)


def between_turns(
    app: App, pair: Pair, timeout: float | None, work: Callable[[RequireIdle], T]
) -> T:
    return exclusive.run(app, pair, [pair.fork.top, pair.parent.top], timeout, work)


def rehearse(app: App, pair: Pair) -> tuple[Work, str, str]:
    """The fork's work, and the parent's files without and with it. Raises if it cannot go in."""
    name, parent = pair.conversation.name, pair.parent
    pairs.require_settled(parent, "nothing can be applied")
    with progress(app, f"Merging the work of {name}"):
        work = changes.measured(pair, pairs.finished_work(app, pair))
        before = pairs.parent_now(app, pair)
        merged = merges.trial(parent, before, work.commit)
    if merged.conflicts:
        raise NeedsUser(
            f"The work of {name} conflicts with its parent's, so nothing was changed.",
            f"Run `{pair.command('sync')}`, let the fork resolve it, and try again.",
            detail=listing(merged.conflicts),
        )
    pairs.require_clear_way(app, parent, before, merged.tree)
    return work, before, parent.commit(merged.tree, [before, work.commit], "Apply the fork's work")


def bring_in(app: App, steps: Steps, pair: Pair, require_idle: RequireIdle) -> Applied:
    """As part of an operation, from `between_turns`."""
    parent, base = pair.parent, pair.worktree.base
    work, before, after = rehearse(app, pair)
    require_idle()
    if not work.files:
        return Applied(work, [])
    pairs.checkpoint(pair, work.commit)
    with progress(app, "Writing the files"):
        file_changes.write(app, steps, parent, before, after, pair.fork)
    old_base, place = parent.run("rev-parse", base), (str(parent.common), str(parent.top))
    steps.record(merging.Applied(*place, pair.worktree.branch, base, old_base, before, after))
    parent.set_ref(base, after)
    return Applied(work, diffs.changes(parent, before, after))
