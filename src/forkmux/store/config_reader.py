"""Reading TOML into typed records, and saying which line is wrong."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from types import UnionType
from typing import Any, Literal, TypeVar, get_args, get_origin

from forkmux.model import ForkmuxError, one_line
from forkmux.model.formats import toml_values
from forkmux.system import files

Record = TypeVar("Record")
_Where = tuple[str, ...]
_LARGEST_NUMBER = 10**8  # more, or `inf`, is too much for a timer, and means no limit all the same
_LONGEST_QUOTE = 200  # characters
_MOST_LINES_BACK = 30  # each costs a parse
# What a paste or an editor leaves, and the eye misses.
_PASTED = {
    "\xa0": "That line has a no-break space. Type an ordinary one.",
    "[“”‘’]": "That line has curly quotes. Type straight ones.",
    "^```": "Take out the ``` lines, which belong to Markdown.",
    "\r.": "Its lines end in CR alone. Save it with LF or CRLF.",
}
_NAMES = {str: "text in quotes", int: "a whole number", float: "a number", bool: "true or false"}


class _Mistake(Exception):
    def __init__(self, where: _Where, problem: str, hint: str) -> None:
        self.where, self.problem, self.hint = where, problem, hint


def parse(record: type[Record], data: bytes, path: Path) -> Record:
    text = files.decode(data, path)
    try:
        parsed: Record = _convert(record, toml_values.loads(text), ())
    except tomllib.TOMLDecodeError as error:
        raise _syntax_error(str(error)[-_LONGEST_QUOTE:], text, path) from None
    except ValueError as error:
        raise ForkmuxError(f"{path} cannot be read. {error}.", "Correct that.") from None
    except _Mistake as mistake:
        place = place_of(mistake.where, text, path)
        cause = f"{place}: `{one_line('.'.join(mistake.where), _LONGEST_QUOTE)}` {mistake.problem}."
        raise ForkmuxError(cause, mistake.hint) from None
    return parsed


def _syntax_error(problem: str, text: str, path: Path) -> ForkmuxError:
    """tomllib names where it gave up, which for an open quote or bracket is past the mistake."""
    lines, stop = text.split("\n"), re.search(r"at line (\d+)", problem)
    last = int(stop[1]) if stop else len(lines)
    for number in range(last, max(last - _MOST_LINES_BACK, 0), -1):
        try:
            toml_values.loads("\n".join(lines[: number - 1]) + "\n")
        except ValueError:
            continue
        key = re.match(r"\s*([\w.-]{1,100})", lines[number - 1])
        what = f"`{key[1]}`" if key else "this"
        cause = f"{path}, line {number}: {what} is not valid TOML: {problem}."
        hints = (hint for sign, hint in _PASTED.items() if re.search(sign, lines[number - 1]))
        return ForkmuxError(cause, next(hints, "Correct that line."))
    return ForkmuxError(f"{path} is not valid TOML: {problem}.", "Correct that line.")


def _convert(kind: Any, value: object, where: _Where) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is UnionType:  # TOML has no null, so `X | None` is an X
        return _convert(arguments[0], value, where)
    if origin is Literal:
        if value in arguments:
            return value
        expected = "one of " + ", ".join(f'"{choice}"' for choice in arguments)
    elif origin is tuple:
        if isinstance(value, list):
            return tuple(_convert(arguments[0], item, where) for item in value)
        expected = 'a list, such as ["a", "b"]'
    elif origin is Mapping or hasattr(kind, "_fields"):
        if isinstance(value, dict) and origin is Mapping:
            keys = (_without_nul(key, where) for key in value)
            return {key: _convert(arguments[1], value[key], (*where, key)) for key in keys}
        if isinstance(value, dict):
            return _record(kind, value, where)
        expected = f"a table, such as [{one_line('.'.join(where), _LONGEST_QUOTE)}]"
    elif type(value) is kind or (kind is float and type(value) is int):
        if isinstance(value, str):
            return _without_nul(value, where)
        if isinstance(value, int | float) and value >= 0:
            return min(value, _LARGEST_NUMBER)
        expected = "zero or more"
    else:
        expected = _NAMES[kind]
    raise _Mistake(where, f"is {_quoted(value)}", f"Make it {expected}.")


def _without_nul(text: str, where: _Where) -> str:
    if "\0" in text:
        raise _Mistake(where, f"has {_quoted(text)}, which holds a NUL", "Take that out.")
    return text


def _quoted(value: object) -> str:
    try:
        return one_line(repr(value), _LONGEST_QUOTE)
    except (ValueError, RecursionError):
        return "too large to show"


def _record(kind: Any, table: dict[str, object], where: _Where) -> Any:
    for key in table:
        if key not in kind._fields:
            raise _Mistake((*where, key), "is not a key", _instead_of(key, kind))
    for key in kind._fields:
        if key not in table and key not in kind._field_defaults:
            raise _Mistake(where, f"has no `{key}`", "Add it.")
    kinds = kind.__annotations__
    return kind(**{key: _convert(kinds[key], item, (*where, key)) for key, item in table.items()})


def _instead_of(key: str, kind: Any) -> str:
    import difflib

    for table, inner in kind.__annotations__.items():
        if key in getattr(inner, "_fields", ()):
            return f"Put it under a line `[{table}]`."
    close = difflib.get_close_matches(key.lower(), kind._fields, 1)
    return f"Did you mean `{close[0]}`?" if close else f"Use: {', '.join(kind._fields)}."


def place_of(where: _Where, text: str, path: Path) -> str:
    """tomllib keeps no positions, so follow the keys down the text."""
    position = None
    for key in where:
        pattern = rf"""(?m)^[^#\n]*?(?<![\w-]){re.escape(key)}["']?[ \t]{{0,100}}[=.\]]"""
        if found := re.compile(pattern).search(text, position or 0):
            position = found.start()
    line = text.count("\n", 0, position) + 1
    return str(path) if position is None else f"{path}, line {line}"
