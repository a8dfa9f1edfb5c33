"""Comments on lines of a diff, and the one message that carries them to the agent."""

import re
from collections.abc import Sequence
from enum import StrEnum

from forkmux.model import NamedTuple
from forkmux.model.diff.following import Place
from forkmux.model.errors import UsageError
from forkmux.model.text import clipped, fenced, printable

LONGEST_COMMENT = 20_000  # characters
OPENING = "I reviewed your changes. Please deal with each comment below"
_MOST_QUOTED, _WIDEST_QUOTED = 40, 400  # lines, and characters of each


class Side(StrEnum):
    OLD = "old"  # the lines were removed
    NEW = "new"


class Stage(StrEnum):
    DRAFT = "draft"  # another agent's finding, which is not sent unless the user keeps it
    PENDING = "pending"
    SENT = "sent"


class Comment(NamedTuple):
    id: str
    conversation: str
    created: float
    text: str
    tree: str  # the files that its place is in
    path: str  # "" for one on the whole change
    first: int = 0  # 0 for one on a whole file
    last: int = 0
    side: Side = Side.NEW
    code: Sequence[str] = ()  # its lines
    stage: Stage = Stage.PENDING
    author: str | None = None  # the agent whose finding it was

    @property
    def place(self) -> Place:
        return Place(self.path, self.first, self.last)


class Placed(NamedTuple):
    """A comment, and where its lines are now."""

    comment: Comment
    place: Place


def label(place: Place) -> str:
    if not place.path:
        return "the whole change"
    lines = f":{place.first}" if place.first else ""
    return place.path + lines + (f"-{place.last}" if place.last > place.first else "")


def parse_place(text: str) -> Place:
    """PATH:LINE or PATH:FIRST-LAST. A path alone is the whole file."""
    found = re.fullmatch(r"(?s)(.+):(\d{1,9})(?:-(\d{1,9}))?", text)
    if found is None:
        return Place(text, 0, 0)
    first, last = int(found[2]), int(found[3] or found[2])
    if not 0 < first <= last:
        cause = f"{text[:200]} names no lines."
        raise UsageError(cause, "Count from 1, and put the lower first, as in app.py:10-14.")
    return Place(found[1], first, last)


def message(comments: Sequence[Placed], top: str) -> str:
    opening = f"{OPENING}, and then say what you did about it. Paths start at {top}."
    parts = (_paragraph(number, one) for number, one in enumerate(comments, 1))
    return "\n\n".join([opening, *parts])


def _paragraph(number: int, placed: Placed) -> str:
    comment, place = placed
    heading = f"{number}. {label(place)}"
    if comment.side is Side.OLD:
        heading += " (lines that you removed, by their old numbers)"
    elif place.is_outdated:
        heading += " (these lines have changed since I wrote this)"
    quote = [fenced(_quoted_code(comment.code))] if comment.code else []
    return "\n".join([printable(heading), *quote, printable(comment.text).strip()])


def _quoted_code(code: Sequence[str]) -> str:
    lines = [clipped(line.removesuffix("\r"), _WIDEST_QUOTED) for line in code]
    if len(lines) > _MOST_QUOTED:
        half = _MOST_QUOTED // 2
        lines[half:-half] = [f"[... {len(lines) - _MOST_QUOTED:,} lines left out ...]"]
    return printable("\n".join(lines))
