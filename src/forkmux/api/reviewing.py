"""A fork's work: showing it, keeping it current, and bringing it to the parent."""

from collections.abc import Sequence
from functools import partial

from forkmux.api.serving import Caller, serving
from forkmux.core.conversations import resolve
from forkmux.core.delivery.idle import TIMEOUT as TIMEOUT
from forkmux.core.worktrees import changes
from forkmux.present import work
from forkmux.present.work import Applied, Diff, Synced
from forkmux.workflows.review import apply as applying, parts, selecting, sync as syncing


def diff(
    ref: str | None = None,
    *,
    paths: Sequence[str] = (),
    since_review: bool = False,
    patch: bool = True,
    binary: bool = False,
    call: Caller = None,
) -> Diff:
    """A fork's own work, committed or not. With `binary`, the patch holds binary files too.

    `paths` keeps it to those files, and `since_review` to what has changed since the last review.
    """
    with serving(call) as app:
        conversation = resolve(app, ref, eldest=True).conversation
        if paths or since_review:
            part = selecting.select(app, conversation, paths, since_review=since_review)
            return work.diff_of_part(part, part.shown.patch(binary=binary) if patch else None)
        found = changes.work_of(app, conversation)
        return work.diff(found, found.patch(binary=binary) if patch else None)


def sync(
    ref: str | None = None,
    *,
    with_ref: str | None = None,
    parent: bool = False,
    timeout: float | None = TIMEOUT,
    call: Caller = None,
) -> Synced:
    """Merge the parent's new work into a fork, and tell the fork.

    A conflict is not raised: it is in `conflicts`, and the fork has been asked to resolve it.
    `timeout` is how long to wait for a busy agent.
    """
    with serving(call) as app:
        state = resolve(app, ref, eldest=True)
        done = syncing.sync(app, state, timeout=timeout, ref=with_ref, from_parent=parent)
        return work.synced(state.name, done)


def apply(
    ref: str | None = None,
    *,
    paths: Sequence[str] = (),
    timeout: float | None = TIMEOUT,
    call: Caller = None,
) -> Applied:
    """Bring a fork's work into its parent's files, as uncommitted changes.

    With `paths`, only those files go in. A conflict raises NeedsUser, and changes nothing.
    `timeout` is as for `sync`.
    """
    with serving(call) as app:
        conversation = resolve(app, ref, eldest=True).conversation
        choose = partial(parts.tree_with_paths, app, paths) if paths else None
        return work.applied(applying.apply(app, conversation, timeout=timeout, choose=choose))
