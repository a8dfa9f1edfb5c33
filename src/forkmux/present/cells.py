"""What people are shown: text with a style, in lines and tables."""

import os
import sys
from collections.abc import Iterator, Sequence
from functools import cache

from forkmux.model import NamedTuple, printable

STYLES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "cyan": "36"}
Cell = str | tuple[str, str]  # text, or text and the name of a style


class Table(NamedTuple):
    """On a narrow terminal the `spare` columns go, in that order, and then the last is wrapped."""

    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    spare: Sequence[str] = ()  # headings
    ends_in_path: bool = False  # which loses its start instead of being wrapped


class Aside(NamedTuple):
    """A line that is not the result, and stays out of a pipe."""

    text: str


Line = Cell | list[Cell] | Table | Aside
Lines = Iterator[Line]


def styled(cell: Cell) -> str:
    text, style = (cell, "") if isinstance(cell, str) else cell
    text = printable(text)
    has_colour = style and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    return f"\x1b[{STYLES[style]}m{text}\x1b[0m" if has_colour else text


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}m {rest:02}s" if minutes else f"{seconds:.1f}s"


def width(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_columns, text))


@cache
def _columns(character: str) -> int:
    from unicodedata import combining, east_asian_width

    return 0 if combining(character) else 2 if east_asian_width(character) in "WF" else 1
