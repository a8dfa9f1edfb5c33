"""A tool's arguments are taken as they were given, or refused by name."""

import json

import pytest
from hypothesis import given, strategies as st

from forkmux.mcp import arguments
from forkmux.model import UsageError
from rig import fuzzing
from rig.fuzzing import examples

CALLS = {
    arguments.Fork: {
        "ref": "a",
        "prompt": "go",
        "mode": "ask",
        "at": 1,
        "lane": ["src"],
        "tied": True,
    },
    arguments.Race: {"to": ["claude", "codex:gpt-5"], "prompt": "go", "name": "a"},
    arguments.List: {"open_only": True},
    arguments.Send: {"ref": "a", "text": "go"},
    arguments.Wait: {"refs": ["a"], "timeout": 1.5},
    arguments.Read: {"ref": "a", "turns": 2, "offset": 3},
    arguments.Diff: {"ref": "a", "paths": ["src"], "turn": 1},
    arguments.Check: {"ref": "a", "last": True},
    arguments.Log: {"ref": "a", "before": 2},
    arguments.Blame: {"path": "a.py", "line": 1},
    arguments.Search: {"words": "plum", "agent": "pi", "limit": 5},
}
# The SDK's parser refuses the others before they reach us.
WAYS = [way for way in fuzzing.WAYS if not way.startswith("past Python")]


@pytest.mark.parametrize("kind", CALLS)
def test_good_arguments_are_taken(kind):
    assert arguments.parse(kind, CALLS[kind]).model_dump(exclude_unset=True) == CALLS[kind]


@examples(200)
@given(st.sampled_from(list(CALLS)), st.data())
def test_odd_arguments(kind, data):
    changes = data.draw(fuzzing.changes_at(list(fuzzing.places(CALLS[kind])), WAYS, most=2))
    given = json.loads(fuzzing.as_json(fuzzing.changed(CALLS[kind], changes)))
    try:
        parsed = arguments.parse(kind, given)
    except UsageError as error:
        if not any(f"`{place[0]}`" in error.cause for place, _ in changes):
            raise
        return
    for name, value in parsed:
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, str):
                assert value == given[name]
                assert b"\0" not in item.encode() or name in ("prompt", "text")
            elif isinstance(item, int):
                assert abs(item) < 2**31  # which SQLite and git take


@pytest.mark.parametrize(
    ("kind", "name", "most", "more", "limit"),
    [
        (arguments.Send, "text", "a" * 2_000_000, "a", "2,000,000 characters"),
        (arguments.Send, "ref", "a" * 4096, "a", "4,096 characters"),
        (arguments.Diff, "paths", ["a"] * 200, ["a"], "200 items"),
        (arguments.Blame, "line", 10**9, 1, "1,000,000,000"),
    ],
    ids=["message", "text", "list", "number"],
)
def test_an_argument_is_taken_up_to_its_limit(kind, name, most, more, limit):
    assert getattr(arguments.parse(kind, CALLS[kind] | {name: most}), name) == most
    with pytest.raises(UsageError, match=f"`{name}` .* {limit}"):
        arguments.parse(kind, CALLS[kind] | {name: most + more})


def test_half_an_emoji_in_an_arguments_name_is_refused():
    with pytest.raises(UsageError, match="has no argument"):
        arguments.parse(arguments.List, {"\ud83e": 1})
