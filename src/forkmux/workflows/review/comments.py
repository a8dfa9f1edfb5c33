"""Writing comments, finding their lines again, and sending them."""

import time
from collections.abc import Sequence
from functools import cache

from forkmux.core import App
from forkmux.core.conversations import Snapshot
from forkmux.model import ForkmuxError, NotFound, UsageError, counted, printable
from forkmux.model.conversation import Message, command
from forkmux.model.diff.following import Place, followed, nearest
from forkmux.model.diff.hunks import FileDiff
from forkmux.model.review.comments import (
    LONGEST_COMMENT,
    Comment,
    Placed,
    Side,
    Stage,
    label,
    message,
)
from forkmux.store import database
from forkmux.store.reviews import Comments
from forkmux.system import files
from forkmux.system.git import diffs
from forkmux.workflows.review import changesets, viewing
from forkmux.workflows.review.changesets import Changeset


def begin(shown: Changeset, place: Place, side: Side, code: Sequence[str]) -> Comment:
    """One with no text, which is not stored until it has some."""
    tree, key = shown.base if side is Side.OLD else shown.tree, shown.conversation.id
    return Comment(files.new_id(), key, time.time(), "", tree, *place[:3], side, tuple(code))


def save(app: App, comment: Comment) -> None:
    """One with no text is dropped."""
    _check_length(comment.text)
    store = Comments(app.database)
    with database.transaction(app.database):
        store.drop(comment.id)
        if comment.text.strip():
            store.add(comment._replace(text=printable(comment.text)))


def _check_length(text: str) -> None:
    if len(text) > LONGEST_COMMENT:
        cause = f"The comment is longer than {LONGEST_COMMENT:,} characters."
        raise UsageError(cause, "Save it in a file, and name that in the comment.")


def drop(app: App, comment: Comment) -> None:
    Comments(app.database).drop(comment.id)


def at(app: App, whole: Changeset, typed: Place, text: str) -> Comment:
    """One for a place as the user names it. In a deleted file it means the lines that were."""
    _check_length(text)
    if not text.strip():
        raise UsageError("The comment is empty.", "Give some text.")
    deleted = {file.path for file in whole.files if file.change.status == "deleted"}
    for path in changesets.meanings(app, whole, typed.path):
        side, tree = (Side.OLD, whole.base) if path in deleted else (Side.NEW, whole.tree)
        if (lines := whole.lines(tree, path)) is None:
            continue
        if typed.last > len(lines):
            cause = f"There is no {label(typed)}: the file has {counted(len(lines), 'line')}."
            raise UsageError(cause, "Use the numbers of the file as it is now.")
        code = lines[typed.first - 1 : typed.last] if typed.first else []
        return begin(whole, typed._replace(path=path), side, code)._replace(text=text)
    cause = f"{whole.conversation.name} has no file {typed.path[:200]!r}."
    raise UsageError(cause, "Write it as PATH:LINE or PATH:FIRST-LAST, as in src/app.py:12.")


def with_id(app: App, whole: Changeset, key: str) -> Comment:
    comment = Comments(app.database).get(key)
    if comment is None or comment.conversation != whole.conversation.id:
        hint = f"`{command('review', whole.conversation)} --list` shows each with its id."
        raise NotFound(f"{whole.conversation.name} has no comment {key[:100]!r}.", hint)
    return comment


def placed(app: App, shown: Changeset) -> list[Placed]:
    """Every comment with its place in this diff, in reading order."""

    @cache
    def changes(before: str, after: str) -> list[FileDiff] | None:
        if before == after:
            return []
        is_known = diffs.has_trees(shown.git, before)
        return diffs.by_file(shown.git, before, after, context=0) if is_known else None

    renamed = {file.old_path: file.path for file in shown.files}
    found = []
    for comment in Comments(app.database).of(shown.conversation.id):
        tree = shown.base if comment.side is Side.OLD else shown.tree
        if (since := changes(comment.tree, tree)) is not None:
            place = followed(comment.place, comment.code, since)
        else:
            place = nearest(comment.place, comment.code, shown.lines(tree, comment.path) or [])
        if comment.side is Side.OLD:
            # Removed lines cannot change. A diff that starts from other files may not have them.
            place = comment.place if place.is_outdated else place
            place = place._replace(path=renamed.get(place.path, place.path))
        found.append(Placed(comment, place))
    return sorted(found, key=lambda one: one.place[:3])


def send(app: App, whole: Changeset, *, reviewed: Changeset) -> Message:
    """Send those that are pending as one message, with their places in `whole`.

    `reviewed` is what the user has seen, which on a screen may be older.
    """
    from forkmux.core.runs import sending

    conversation, store = whole.conversation, Comments(app.database)
    with app.lock(f"review-{conversation.id}"):
        everything = placed(app, whole)
        pending = [one for one in everything if one.comment.stage is Stage.PENDING]
        if not pending:
            raise _nothing_to_send(whole, everything)
        text, began, sent = message(pending, _top_for_agent(app, whole)), time.time(), None
        # Marked first, so that nothing can send them twice.
        _move(app, pending, Stage.SENT)
        try:
            sent = sending.send(app, Snapshot(app).of(conversation), text)
            return sent
        finally:
            # A message that failed is kept for `send --retry`, and so it counts.
            messages = app.messages.to(conversation.id)
            if sent or any(one.created >= began and one.text == text for one in messages):
                viewing.mark_reviewed(app, reviewed)
                for earlier, _ in everything:
                    if earlier.stage is Stage.SENT:
                        store.drop(earlier.id)
            else:
                _move(app, pending, Stage.PENDING)


def _top_for_agent(app: App, whole: Changeset) -> str:
    if not whole.conversation.host:
        return str(whole.git.top)
    from forkmux.core.hosts import reports

    return reports.worktree_of(app, whole.conversation)


def _move(app: App, comments: Sequence[Placed], stage: Stage) -> None:
    with database.transaction(app.database):
        for comment, _ in comments:
            Comments(app.database).update(comment.id, stage=stage)


def _nothing_to_send(whole: Changeset, everything: Sequence[Placed]) -> ForkmuxError:
    has_drafts = any(comment.stage is Stage.DRAFT for comment, _ in everything)
    hint = "A draft is sent only once you keep it." if has_drafts else "Write a comment first."
    return ForkmuxError(f"There is no comment to send to {whole.conversation.name}.", hint)
