"""Tables keep within a terminal, and a pipe gets all of them."""

from forkmux.cli import tables
from forkmux.present.cells import Table

HEADINGS = ["NAME", "  TIME", "DETAIL"]
ROWS = [["a", "  1.5s", "it waits for an answer to --no-such-flag"], ["b", "", ("short", "dim")]]


def test_the_last_column_is_wrapped_at_its_words():
    assert list(tables.lines(Table(HEADINGS, ROWS), 40)) == [
        "NAME    TIME  DETAIL",
        "a       1.5s  it waits for an answer to",
        "              --no-such-flag",
        "b             short",
    ]


def test_a_spare_column_goes_only_if_it_must():
    table = Table(HEADINGS, ROWS, spare=["TIME", "NAME"])
    assert list(tables.lines(table, 54)) == list(tables.lines(table, None))
    assert list(tables.lines(table, 53)) == [
        "NAME  DETAIL",
        "a     it waits for an answer to --no-such-flag",
        "b     short",
        "A wider terminal also shows TIME.",
    ]


def test_on_a_terminal_a_long_folder_loses_its_start(world):
    folder = world.repository("a-long-name-" * 6 + "end")
    world.forkmux("rename", world.start(cwd=folder).id, "short")
    assert f"~/{folder.name}\n" in world.forkmux("ls").out
    terminal = world.terminal("forkmux", "ls")
    terminal.shows("-end")
    (row,) = (line for line in terminal.screen().splitlines() if "short" in line)
    assert (len(row), "  …" in row, row.endswith("name-end")) == (80, True, True)
