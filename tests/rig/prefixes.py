"""How much of one model request a vendor's prompt cache could serve to another."""

import json
from itertools import zip_longest
from os.path import commonprefix
from typing import NamedTuple

# The fields of a prompt in the order that a cache reads them, by the agent whose API it is.
_ORDER = {
    "claude": ("tools", "system", "messages"),
    "codex": ("tools", "instructions", "input"),
    "gemini": ("systemInstruction", "tools", "contents"),
    "opencode": ("tools", "messages"),
}
_LABELS = ("metadata", "client_metadata")  # they say who sent a request
_BETA_HEADERS = ("anthropic-beta", "openai-beta", "x-codex-beta-features")
# The model reads none of these. A cache mark moves on with each request.
_UNREAD = ("cache_control", "id")
_BILLING = "x-anthropic-billing-header:"
_EXCERPT = 60


class Overlap(NamedTuple):
    shared: int  # characters at the start of the earlier prompt
    total: int
    difference: str  # the first one, if there is any
    settings: set[str]  # those outside the prompt that differ

    @property
    def percent(self):
        return 100 * self.shared / self.total


def overlap(earlier, later):
    """The part of the earlier request that the later one starts with."""
    pieces, before, after = list(_pieces(earlier)), _settings(earlier), _settings(later)
    changed = {name for name in before | after if before.get(name) != after.get(name)}
    shared, total = 0, sum(len(text) for _, text in pieces)
    for (place, text), (_, other) in zip_longest(pieces, _pieces(later), fillvalue=("", "")):
        same = len(commonprefix([text, other]))  # noqa: RUF071 (these are not paths)
        shared += same
        if same < len(text):
            near = slice(max(0, same - _EXCERPT), same + _EXCERPT)
            difference = f"{place}: {text[near]!r} became {other[near]!r}"
            return Overlap(shared, total, difference, changed)
    return Overlap(shared, total, "", changed)


def _settings(request):
    others = request.body.keys() - {*_ORDER[request.agent], *_LABELS}
    betas = {name: set(request.headers.get(name, "").split(",")) for name in _BETA_HEADERS}
    return {name: request.body[name] for name in others} | betas | {"model": request.model}


def _pieces(request):
    """Each piece's place, and its JSON."""
    for field in _ORDER[request.agent]:
        value = request.body.get(field, [])
        for number, item in enumerate(value if isinstance(value, list) else [value]):
            yield from _split(f"{field}[{number}]", item)


def _split(place, item):
    """A message is taken apart, since a later request may add blocks to it."""
    if not isinstance(item, dict):
        yield place, _json(item)
        return
    # A deferred tool is no part of the prompt until a message refers to it.
    if item.get("defer_loading") or item.get("text", "").startswith(_BILLING):
        return
    key = next((key for key in ("content", "parts") if item.get(key) and "role" in item), None)
    yield place, _json({name: item[name] for name in item if name not in (key, *_UNREAD)})
    blocks = item.get(key, [])
    if isinstance(blocks, str):
        blocks = [{"type": "text", "text": blocks}]
    for number, block in enumerate(blocks):
        yield from _split(f"{place}.{key}[{number}]", block)


def _json(value):
    return json.dumps(value, ensure_ascii=False)
