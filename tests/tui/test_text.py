import pytest
from hypothesis import given, strategies as st
from rich.cells import cell_len

from forkmux.model.errors import ForkmuxError
from forkmux.model.text import printable
from forkmux.present.cells import width
from forkmux.tui import render
from forkmux.tui.dashboard.keys import Keymap
from forkmux.tui.plain.editor import Editor
from forkmux.tui.plain.terminal import PASTE, wrapped

LEFT, DELETE = "\x1b[D", "\x1b[3~"
TEXT = st.text("ab 漢\n\t\x1b\x07[/]é", max_size=60)


def edited(keys):
    editor = Editor()
    for key in keys:
        editor.press(key)
    return editor


@pytest.mark.parametrize(
    ("keys", "line"),
    [
        ([*"ac", LEFT, "b"], "ab|c"),
        ([*"abc", "\x7f", "\x01", DELETE], "|b"),
        ([*"one two-three", "\x17"], "one |"),
        ([*"one two-three", "\x1b\x7f"], "one two-|"),
        ([*"one two", "\x1bb", "\x0b", "\x01", "\x19"], "two|one "),
        ([*"one two", "\x01", "\x1bf", "\x15", "\x05"], " two|"),
        (["\x7f", LEFT, DELETE, "\x1b[15~", "\x07"], "|"),
        ([PASTE + "a\r\nb\x1b[A"], "a\nb␛[A|"),
    ],
)
def test_the_editor_has_readlines_keys(keys, line):
    editor = edited(keys)
    assert f"{editor.text[: editor.cursor]}|{editor.text[editor.cursor :]}" == line


@given(TEXT, st.integers(0, 60), st.integers(2, 12))
def test_the_editors_cursor_is_on_its_character(text, back, columns):
    editor = edited([PASTE + text, *[LEFT] * back])
    rows, row, column = editor.view(columns, 3)
    assert len(rows) <= 3
    assert max(map(width, rows)) <= columns
    under = next(c for place, c in enumerate(rows[row]) if width(rows[row][:place]) == column)
    assert under == (editor.text + " ")[editor.cursor].replace("\n", "↵").replace("\t", " ")


@given(TEXT, st.integers(2, 12))
def test_wrapping_loses_nothing_and_fits(text, columns):
    lines = wrapped(printable(text), columns, 1000)
    assert "".join("".join(lines).split()) == "".join(printable(text).split())
    assert max(map(width, lines)) <= columns


@given(TEXT, st.integers(0, 12), st.booleans())
def test_a_cell_is_one_line_of_its_width(text, columns, keep_end):
    cell = render.cell(text, columns, keep_end=keep_end).plain
    assert cell_len(cell) == columns
    assert cell.isprintable()


def test_guides_join_siblings():
    assert render.guides([0, 1, 2, 2, 1, 2, 0]) == ["", "├ ", "│ ├ ", "│ └ ", "└ ", "  └ ", ""]
    assert len(render.guides(range(500))[-1]) < 20


def test_a_patch_tells_removed_dashes_from_a_header():
    patch = (
        "diff --git a/x y b/x y\nindex 1..2\n--- a/x y\n+++ b/x y\n@@ -1 +1 @@\n--- a\n+\x1b[2J\r"
    )
    assert [(line.plain, line.style) for line in render.patch(patch)] == [
        ("x y", "bold"),
        ("@@ -1 +1 @@", "cyan"),
        ("--- a", "red"),
        ("+␛[2J", "green"),
    ]


def test_a_pane_keeps_its_colours_and_nothing_else():
    (line,) = render.pane(
        "\x1b[31mred\x1b[0m \x1b]8;;http://x\x1b\\link\x1b]8;;\x1b\\ \x1b[2J[b]\n\n"
    )
    assert line.plain == "red link ␛[2J[b]"
    assert [(span.start, span.end, span.style.color.number) for span in line.spans] == [(0, 3, 1)]


def test_a_chosen_key_is_taken_from_its_default_action():
    keymap = Keymap({"fork": "a, f5", "quit": ""})
    assert [keymap.keys(action) for action in ("fork", "attach", "quit")] == [
        ["a", "f5"],
        ["enter"],
        [],
    ]


@pytest.mark.parametrize(
    ("chosen", "complaint"),
    [
        ({"frok": "z"}, "no action 'frok'"),
        ({"fork": "C-z"}, "cannot give the key 'C-z'"),
        ({"fork": "escape"}, "cannot give the key 'escape'"),
        ({"fork": "z", "sync": "z"}, "z to both fork and sync"),
    ],
)
def test_a_wrong_key_is_named(chosen, complaint):
    with pytest.raises(ForkmuxError, match=complaint):
        Keymap(chosen)
