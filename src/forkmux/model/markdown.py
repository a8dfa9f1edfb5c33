"""Pieces of the notes that agents read."""

import re
from collections.abc import Iterable

from forkmux.model.text import listing

_MOST_LINES = 200


def section(title: str, body: str, intro: str = "") -> str:
    """Nothing, if there is no body."""
    return body and "\n" + "\n\n".join(filter(None, [f"## {title}", intro, body])) + "\n"


def block(lines: Iterable[str], language: str = "") -> str:
    """Lines that stay text, whatever they hold."""
    text = listing([line.replace("\n", "\\n") for line in lines], _MOST_LINES)
    return text and fenced(text, language)


def fenced(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def quoted(text: str) -> str:
    """Someone else's words, whose headings and commands must not pass for ours."""
    return "\n".join(f"> {line}".rstrip() for line in text.strip().splitlines())
