"""Small edits to the text of a TOML file. A mistake raises ValueError."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import tomlkit

from forkmux.model.formats import toml_values
from forkmux.model.formats.splice import Splice, splice


def get(text: str, keys: Sequence[str]) -> object:
    """None if the key is not set."""
    try:
        value: Any = toml_values.loads(text)
    except ValueError as error:
        raise ValueError(f"not valid TOML: {error}") from None
    for depth, key in enumerate(keys):
        if not isinstance(value, dict):
            raise ValueError(f"`{'.'.join(keys[:depth])}` is not a table")
        if (value := value.get(key)) is None:
            break
    return value


def add(text: str, keys: Sequence[str], value: object) -> tuple[str, Splice]:
    """The new text, and the piece that went in."""
    document = tomlkit.parse(text)
    table: Any = document
    for key in keys[:-1]:
        table = table.setdefault(key, {})
    table[keys[-1]] = value
    added = document.as_string()
    return added, splice(text, added)


def remove(text: str, keys: Sequence[str], piece: Splice) -> str:
    """Cut out the piece that went in, unless the file has been rearranged around it."""
    document = tomlkit.parse(text)
    table: Any = document
    for key in keys[:-1]:
        table = table[key]
    del table[keys[-1]]
    cut, rewritten = text.replace(piece.new, piece.old, 1), document.as_string()
    try:
        return cut if _values(get(cut, ())) == _values(get(rewritten, ())) else rewritten
    except ValueError:
        return rewritten


def above_comments(before: str, after: str) -> str:
    """`after`, with what tomlkit added moved above the comments that introduce the next table."""
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    place = before.count("\n", 0, splice(before, after).start)
    added = new[place : place + len(new) - len(old)]
    precedes_table = re.match(r"(?>(?:\s|#.*\n)*)\[", "".join(old[place:]))
    if not added or not precedes_table or new != [*old[:place], *added, *old[place:]]:
        return after
    first = place
    while first and old[first - 1].strip()[:1] in ("", "#"):
        first -= 1
    # Comments that a blank line parts from the next table belong to the keys above them.
    place = next((number for number in range(first, place) if not old[number].strip()), first)
    piece = "".join(added).strip("\r\n") + "\n"
    if piece.startswith("[") and place > 0:
        piece = "\n" + piece
    if old[place].strip():
        piece += "\n"
    moved = "".join([*old[:place], piece, *old[place:]])
    with suppress(ValueError):  # what looked like a comment was the end of a long string
        if get(moved, ()) == get(after, ()):
            return moved
    return after


def _values(data: object) -> object:
    """Less the tables that hold nothing."""
    if not isinstance(data, dict):
        return data
    return {key: kept for key, value in data.items() if (kept := _values(value)) != {}}
