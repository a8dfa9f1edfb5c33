import json
import tomllib

import pytest
from hypothesis import given, strategies as st

from forkmux.model.formats import blocks, json_text, toml_text

KEYS = ("hooks", "Start")
ITEM = {"command": 'run "it" // now', "list": [1, 2]}
words = st.sampled_from(["a", "hooks", "Start", "// no", "/*", '"', "\\", "é", "}", ","])
values = st.recursive(
    st.none() | st.integers() | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=6,
)
others = st.dictionaries(words.filter(lambda word: word not in KEYS), values, max_size=3)


@st.composite
def settings(draw):
    depth = draw(st.integers(0, 2))
    inner = draw(others) | ({"Start": draw(st.lists(values, max_size=3))} if depth == 2 else {})
    return draw(others) | ({"hooks": inner} if depth else {}) | draw(others)


@given(settings(), st.sampled_from([None, 0, 2, 4, "\t"]), st.sampled_from(["", "\n", " \n\n"]))
def test_an_item_is_added_last_and_removed_to_the_byte(data, indent, ending):
    text = json.dumps(data, indent=indent, ensure_ascii=False) + ending
    added, hollows = json_text.add(text, KEYS, ITEM)
    data.setdefault("hooks", {}).setdefault("Start", []).append(ITEM)
    assert json.loads(added) == data
    assert json_text.remove(added, KEYS, ITEM, hollows) == text


@pytest.mark.parametrize(
    "text",
    [
        "",
        " \n",
        "{\n}\n",
        '{"hooks": {"Start": [ ]}}',
        '// mine\n{\n  "a": "http://x" // why\n}\n',
        "{\n  // nothing yet\n}\n",
        '{"hooks": {"Start": [ /* "a", */ ]}}',
        '{"hooks": 1, "hooks": {}}',
    ],
)
def test_comments_and_empty_containers_come_back_as_they_were(text):
    added, hollows = json_text.add(text, KEYS, ITEM)
    assert json_text.items(added, KEYS) == [ITEM]
    assert json_text.remove(added, KEYS, ITEM, hollows) == text


def test_what_the_user_put_beside_our_item_stays():
    _, hollows = json_text.add("{}", KEYS, ITEM)
    since = json.dumps({"hooks": {"Start": [ITEM, "mine"]}, "b": 1}, indent=2)
    expected = json.dumps({"hooks": {"Start": ["mine"]}, "b": 1}, indent=2)
    assert json_text.remove(since, KEYS, ITEM, hollows) == expected


@given(st.text("ab# \\\n"), st.sampled_from(["", "later\n"]))
def test_a_block_is_removed_to_the_byte(text, later):
    added = blocks.put(blocks.put(text, ["one"]) + later, ["two"])
    assert added.endswith(f"two\n{blocks.END}\n{later}")
    assert "one" not in added
    ended = text + "\n" if later and text and not text.endswith("\n") else text
    assert blocks.take_out(added, blocks.gap_after(text)) == ended + later


@pytest.mark.parametrize(
    "text",
    [
        "",
        'model = "x"',
        "[tui] # mine\nbell = true\n\n# next\n[other]\n",
        "[tui]\n",
        "tui.bell = true\nmodel = 1\n",
        "tui = { bell = true }\n",
        "[tui.keys]\na = 1\n",
        '[projects."/a"]\ntrust = 1\n',
    ],
)
def test_a_toml_key_is_set_and_removed_to_the_byte(text):
    keys = ("tui", "title")
    added, piece = toml_text.add(text, keys, ["id"])
    expected = tomllib.loads(text)
    expected.setdefault("tui", {})["title"] = ["id"]
    assert tomllib.loads(added) == expected
    assert toml_text.remove(added, keys, piece) == text


def test_a_toml_table_that_gained_a_key_keeps_its_heading():
    added, piece = toml_text.add("a = 1\n", ("tui", "title"), "x")
    removed = toml_text.remove(added + "bell = true\n", ("tui", "title"), piece)
    assert tomllib.loads(removed) == {"a": 1, "tui": {"bell": True}}
