"""Damaging a valid sample in the ways that break parsers."""

import json
import os
from typing import NamedTuple

from hypothesis import HealthCheck, settings, strategies as st

DEPTH = int(os.environ.get("FUZZ_DEPTH", "1"))
# What can take a value's place, as JSON. Python cannot write some of these from a value.
ODD = {
    "null": "null",
    "true": "true",
    "zero": "0",
    "negative": "-7",
    "fraction": "1.5",
    "large": "99999999999",
    "past 64 bits": "1" + "0" * 20,
    "past a float": "9" * 400,
    "past Python's digits": "9" * 5000,
    "NaN": "NaN",
    "infinite": "1e999",
    "empty text": '""',
    "a word": '"odd"',
    "NUL": r'"a\u0000b"',
    "half an emoji": r'"a\ud83e"',
    "escapes": r'"\u001b[2J\r\n\u009b\u202e"',
    "a path": '"../../x"',
    "long text": json.dumps("word " * 4000),
    "the last date": '"9999-12-31T23:59:59-23:59"',
    "the first date": '"0001-01-01T00:00:00"',
    "empty list": "[]",
    "mixed list": '[null,1,"a",[],{}]',
    "empty object": "{}",
    "object": '{"type":[],"id":{},"text":1}',
    "nested": "[" * 150 + "]" * 150,
    "past Python's nesting": "[" * 20_000 + "]" * 20_000,
}
# These keep a text's start, which may be what chooses how it is read.
ENDINGS = {"torn": "\ud83e", "with NUL": "\0", "with digits": "9" * 5000}
# These keep a value's type, so that they get past a check of it.
WELL_TYPED = {
    "least": {int: -(10**11) + 1, float: -1e11 + 1, str: "", list: []},
    "naught": {int: 0, float: 0.0, str: "\0\x1b[2J\n", bool: False},
    "tiny": {int: 1, float: 5e-324, str: "\ud83e"},
    "most": {int: 10**15 - 1, float: 1e11 - 1, str: "[b]" * 7000, bool: True},
}
WAYS = ["missing", "as its neighbour", *ODD, *ENDINGS, *WELL_TYPED]
_AS_TEXT = "as text"
BYTES = [b"\0", b"\xff", b"\xe2\x82", b"\n", b"\r", b'"', b"\\", b"{", b"[", b"9" * 5000]


def examples(count):
    """A test's settings. FUZZ_DEPTH multiplies its number of examples."""
    shared_fixtures = [HealthCheck.function_scoped_fixture]
    return settings(max_examples=count * DEPTH, suppress_health_check=shared_fixtures)


class Change(NamedTuple):
    place: tuple  # the keys that lead to a value
    way: str


def places(value, above=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*above, key)
            yield from places(value[key], (*above, key))


def changes(sample, most=3):
    return changes_at(list(places(sample)), WAYS, most)


def changes_at(among, ways, most=3):
    one = st.builds(Change, st.sampled_from(among), st.sampled_from(list(ways)))
    return st.lists(one, min_size=1, max_size=most)


def changed(sample, chosen):
    """A copy, for `as_json`. A change is left out if an earlier one has taken its place away."""
    copy = json.loads(json.dumps(sample))
    for place, way in chosen:
        if not _has(copy, place):
            continue
        holder, key = _at(copy, place[:-1]), place[-1]
        if way == "missing":
            del holder[key]
        elif way in ENDINGS:
            holder[key] = f"{holder[key]}{ENDINGS[way]}"
        elif way in WELL_TYPED:
            holder[key] = WELL_TYPED[way].get(type(holder[key]), holder[key])
        elif way in ODD:
            holder[key] = f"<<{way}>>"
        else:
            holder[key] = _neighbour(sample, place)
    return copy


def as_json(value):
    text = json.dumps(_with_texts(value), separators=(",", ":"))
    for way, odd in ODD.items() if "<<" in text else ():
        text = text.replace(f'"<<{way}>>"', odd)
    return text.encode()


def as_text(value):
    """Stands for JSON inside a string, so that its fields are changed too."""
    return {_AS_TEXT: value}


def _with_texts(value):
    if isinstance(value, list):
        return [_with_texts(item) for item in value]
    if not isinstance(value, dict):
        return value
    if _AS_TEXT in value:
        return as_json(value[_AS_TEXT]).decode()
    return {key: _with_texts(item) for key, item in value.items()}


def _at(value, place):
    for key in place:
        value = value[key]
    return value


def _has(value, place):
    try:
        _at(value, place)
    except (LookupError, TypeError):
        return False
    return isinstance(_at(value, place[:-1]), dict | list)


def _neighbour(sample, place):
    """The next value under the same key. Among ids, that makes doubles, cycles and orphans."""
    alike = [other for other in places(sample) if other[-1] == place[-1]]
    return json.loads(json.dumps(_at(sample, alike[(alike.index(place) + 1) % len(alike)])))


@st.composite
def spliced(draw, data, pieces=BYTES):
    """Bytes in which up to three stretches are cut out or replaced."""
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.sampled_from(range(len(data) + 1)))
        end = start + draw(st.sampled_from([0, 0, 1, 5, 60]))
        data = data[:start] + draw(st.sampled_from([b"", *pieces])) + data[end:]
    return data
