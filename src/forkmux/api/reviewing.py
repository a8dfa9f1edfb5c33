"""A fork's work: showing it, keeping it current, and bringing it to the parent."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from forkmux.api.serving import Caller, serving
from forkmux.core import App
from forkmux.core.conversations import ConversationState, resolve_work
from forkmux.core.delivery.idle import TIMEOUT as TIMEOUT
from forkmux.core.worktrees import changes
from forkmux.model import UsageError
from forkmux.present import work
from forkmux.present.work import Applied, Diff, Synced
from forkmux.workflows.review import apply as applying, parts, selecting, sync as syncing

if TYPE_CHECKING:
    from forkmux.workflows.go_back.log import TurnDiff


def diff(
    ref: str | None = None,
    *,
    paths: Sequence[str] = (),
    since_review: bool = False,
    turn: int | None = None,
    patch: bool = True,
    binary: bool = False,
    call: Caller = None,
) -> Diff:
    """A fork's own work, committed or not. With `binary`, the patch holds binary files too.

    `paths` keeps it to those files, and `since_review` to what has changed since the last review.
    With `turn`, it is what that turn of any conversation changed.
    """
    with serving(call) as app:
        if turn is not None:
            from forkmux.present.go_back import log

            if not since_review and (state := on_host(app, ref)):
                there = _turn_on_host(app, state, turn, paths, binary=binary)
                return there if patch else there._replace(patch=None)
            changed = turn_diff(app, ref, turn, paths, since_review=since_review)
            return log.diff(changed, changed.patch(binary=binary) if patch else None)
        conversation = resolve_work(app, ref, eldest=True).conversation
        if paths or since_review:
            part = selecting.select(app, conversation, paths, since_review=since_review)
            return work.diff_of_part(part, part.shown.patch(binary=binary) if patch else None)
        found = changes.work_of(app, conversation)
        return work.diff(found, found.patch(binary=binary) if patch else None)


def on_host(app: App, ref: str | None) -> ConversationState | None:
    """The conversation whose turns are meant, if it is on a host."""
    from forkmux.workflows.go_back import log

    state = log.meant(app, ref) if app.config.hosts else None
    return state if state and state.remote else None


def _turn_on_host(
    app: App, state: ConversationState, turn: int, paths: Sequence[str], *, binary: bool
) -> Diff:
    from forkmux.core.hosts import connection, requests

    fork = state.conversation
    asked = requests.TurnDiff(fork.id, turn, tuple(paths), binary)
    return connection.ask(app, fork.host or "", asked, Diff)._replace(name=fork.name)


def turn_diff(
    app: App, ref: str | None, turn: int, paths: Sequence[str], *, since_review: bool
) -> "TurnDiff":
    from forkmux.present.go_back.log import remark
    from forkmux.workflows.go_back import log

    if since_review:
        raise UsageError("--turn and --since-review name different changes.", "Keep one of them.")
    found = log.turn_diff(app, log.meant(app, ref), turn, paths)
    if said := remark(found.files):
        app.notice(said)
    return found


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
        state = resolve_work(app, ref, eldest=True)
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
        conversation = resolve_work(app, ref, eldest=True).conversation
        choose = partial(parts.tree_with_paths, app, paths) if paths else None
        return work.applied(applying.apply(app, conversation, timeout=timeout, choose=choose))
