"""Showing a fork's work in git's own pager."""

from collections.abc import Sequence

from forkmux.core import App
from forkmux.core.conversations import resolve_work
from forkmux.system.git import diffs
from forkmux.workflows.review import selecting


def page(
    app: App, ref: str | None, paths: Sequence[str], *, since_review: bool
) -> selecting.Selection:
    conversation = resolve_work(app, ref, eldest=True).conversation
    selection = selecting.select(app, conversation, paths, since_review=since_review)
    if (shown := selection.shown).files:
        diffs.page(shown.git, shown.base, shown.tree)
    return selection
