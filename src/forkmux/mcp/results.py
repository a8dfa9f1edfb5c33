"""Results that are small enough for a model's context, and say what they leave out."""

import json
from typing import Any

from forkmux.model import ForkmuxError, clipped, printable

Result = dict[str, Any]
LARGEST = 20_000  # bytes of JSON
_PAGE = 14_000  # of those, for an answer or a patch
MOST_ITEMS = 50
_SHORTEST_TEXT = 200


def encoded(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _size(value: object) -> int:
    return len(encoded(value).encode(errors="replace"))


def paged(result: Result, key: str, offset: int) -> Result:
    """With one page of the text under `key`. If more follows, `next_offset` says where."""
    text = result[key]
    page = text[offset : offset + _PAGE]
    while _size(page) > _PAGE:
        page = page[: len(page) * 3 // 4]
    end = offset + len(page)
    return {**result, key: Page(page), "next_offset": end if end < len(text) else None}


class Page(str):
    """Text that fits already. A cut would lose what lies between it and the next page."""


def bounded(result: Result) -> Result:
    """Long texts lose their middles, and if that is not enough, lists lose their ends."""
    longest, most = LARGEST, MOST_ITEMS
    while _size(cut := _cut(result, longest, most)) > LARGEST - 20 and most:
        if longest > _SHORTEST_TEXT:
            longest = max(longest * 2 // 3, _SHORTEST_TEXT)
        else:
            most = most * 2 // 3
    is_whole = encoded(cut) == encoded(result)
    whole: Result = json.loads(encoded(cut).encode(errors="replace"))  # a file may not be UTF-8
    return whole if is_whole else {**whole, "truncated": True}


def _cut(value: Any, longest: int, most: int) -> Any:
    if isinstance(value, dict):
        return {key: _cut(item, longest, most) for key, item in value.items()}
    if isinstance(value, list):
        return [_cut(item, longest, most) for item in value[:most]]
    if isinstance(value, str) and not isinstance(value, Page):
        return clipped(value, longest)
    return value


def failure(error: ForkmuxError) -> Result:
    words = {"cause": error.cause, "hint": error.hint, "detail": error.detail}
    return {"error": {"code": error.code, **{k: printable(v) for k, v in words.items() if v}}}
