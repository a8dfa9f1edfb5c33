"""Putting what a dialog asks into one line. Its adapter first takes the frame off its rows."""

import re
from collections.abc import Sequence

# The first of the answers: a numbered one, or the one that is selected.
_ANSWER = r"\s*(?:[❯›●▶→]\s+)?(?:1\.|\[1\])\s|\s*[❯›] "


def before_answers(rows: Sequence[str]) -> list[str]:
    """The rows above the list of answers. A plan above that may hold a numbered list too."""
    starts = [number for number, row in enumerate(rows) if re.match(_ANSWER, row)]
    numbered = [number for number in starts if re.search(r"1[.\]]\s", rows[number][:12])]
    return list(rows[: (numbered or starts or [len(rows)])[-1]])


def paragraphs(rows: Sequence[str]) -> list[str]:
    """Each on one line."""
    text = "\n".join(row.strip() for row in rows)
    return [" ".join(part.split()) for part in text.split("\n\n") if part.strip()]


def command(rows: Sequence[str]) -> str | None:
    """The paragraph from a row that starts with "$ "."""
    first = next((n for n, row in enumerate(rows) if row.lstrip().startswith("$ ")), None)
    return None if first is None else paragraphs(rows[first:])[0]


def question(rows: Sequence[str]) -> str:
    """The last paragraph that asks something, up to its question mark, or else all of them."""
    parts = paragraphs(rows)
    asking = (re.match(r".*[?？](?=\s|$)", part) for part in reversed(parts))
    return next((found[0] for found in asking if found), " ".join(parts))
