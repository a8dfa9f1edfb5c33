"""The part of a change that `diff` is asked for."""

from collections.abc import Sequence

from forkmux.core import App
from forkmux.core.worktrees.changes import Work
from forkmux.core.worktrees.checkouts import checkouts_of
from forkmux.model import NamedTuple
from forkmux.model.conversation import Conversation
from forkmux.workflows.review import changesets, parts, viewing
from forkmux.workflows.review.changesets import Changeset


class Selection(NamedTuple):
    shown: Changeset
    whole: Work | None  # None for a conversation with no worktree


def select(
    app: App, conversation: Conversation, paths: Sequence[str], *, since_review: bool
) -> Selection:
    if not since_review and conversation.worktree is None:
        checkouts_of(app, conversation)  # it raises, and names the forks that have one
    shown = whole = changesets.of(app, conversation)
    if since_review:
        shown = viewing.since_review(app, whole) or whole
        if shown is whole:
            app.notice(
                f"No review of {conversation.name} is on record, so this is all of its work."
            )
    if paths:
        # A file that has not changed since the review is no mistake.
        known = whole._replace(files=[*whole.files, *shown.files])
        wanted = {file.path for file in changesets.named(app, known, paths)}
        shown = parts.narrowed(shown, [file for file in shown.files if file.path in wanted])
    return Selection(shown, whole.work())
