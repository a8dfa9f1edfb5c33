"""A review: its files and its comments."""

from collections.abc import Sequence

from forkmux.model import NamedTuple, counted, printable
from forkmux.model.changes import Change, stat, summary
from forkmux.model.diff.following import Place
from forkmux.model.review.comments import Placed, Stage, label
from forkmux.present import messages, work
from forkmux.present.cells import Lines
from forkmux.workflows.review import opinions, reading


class Comment(NamedTuple):
    id: str
    path: str | None  # None for one on the whole change
    line: int | None  # where it is now; None for one on a whole file
    end_line: int | None
    side: str  # "new", or "old" for removed lines
    code: str  # its lines, as they were
    text: str
    state: str  # draft, pending or sent
    author: str | None  # the agent whose finding it was
    outdated: bool  # its lines have changed since


class Review(NamedTuple):
    name: str
    files: tuple[Change, ...]
    added: int
    deleted: int
    viewed: tuple[str, ...]
    comments: tuple[Comment, ...]
    reviewers: tuple[str, ...]  # the side forks whose findings have not come yet
    message: messages.Message | None  # with the comments, if they have just been sent


def review(
    found: reading.Review, reviewers: Sequence[str], message: messages.Message | None
) -> Review:
    return Review(
        name=found.whole.conversation.name,
        **work.file_fields(found.whole.changes),
        viewed=tuple(sorted(found.viewed)),
        comments=tuple(map(_comment, found.comments)),
        reviewers=tuple(reviewers),
        message=message,
    )


def _comment(placed: Placed) -> Comment:
    stored, place = placed
    return Comment(
        id=stored.id,
        path=place.path or None,
        line=place.first or None,
        end_line=place.last or None,
        side=stored.side.value,
        code=printable("\n".join(line.removesuffix("\r") for line in stored.code)),
        text=stored.text,
        state=stored.stage.value,
        author=stored.author,
        outdated=place.is_outdated,
    )


def listing(found: Review) -> Lines:
    for file, line in zip(found.files, stat(found.files), strict=True):
        yield ("✓ " if file.path in found.viewed else "  ") + line.replace("\n", "\\n")
    yield summary(found.files) if found.files else f"{found.name} has no changes."
    for comment in found.comments:
        place = Place(comment.path or "", comment.line or 0, comment.end_line or 0)
        facts = [comment.state, comment.author and f"by {comment.author}"]
        facts += ["removed lines" * (comment.side == "old"), "outdated" * comment.outdated]
        about = ", ".join(filter(None, facts))
        yield ""
        yield [
            (label(place).replace("\n", "\\n"), "bold"),
            f"  {about}",
            (f"  {comment.id}", "dim"),
        ]
        yield from (f"  {line}" for line in comment.text.split("\n"))
    for name in found.reviewers:
        yield f"The findings of {name} have not come yet.", "dim"


def outcome(found: Review) -> Lines:
    """After a change to it."""
    if found.message:
        yield messages.outcome(found.message)
    elif pending := sum(comment.state == Stage.PENDING for comment in found.comments):
        yield f"{found.name} has {counted(pending, 'comment')} to send. --send sends all as one."
    else:
        yield f"{found.name} has no comment to send."
    for name in found.reviewers:
        yield f"{name} is reviewing it. Its findings will be draft comments."


def of_opinion(news: opinions.News) -> str | None:
    """A sentence, once there is something to tell."""
    if news.problem:
        return f"{news.reviewer} gave no opinion. {news.problem}"
    if news.drafts is None:
        return None
    if not news.drafts:
        return f"{news.reviewer} found nothing to mend."
    return f"{news.reviewer} left {counted(news.drafts, 'draft comment')}."
