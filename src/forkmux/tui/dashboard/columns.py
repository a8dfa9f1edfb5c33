"""The dashboard's columns.

To add one, write its cell function and give it a line in `COLUMNS`. A cell draws the facts of an
`Entry`, so one that needs another fact adds a field to that in workflows/browse/entry.py.
"""

from collections.abc import Callable, Sequence

from rich.cells import cell_len
from rich.text import Text

from forkmux.model import NamedTuple
from forkmux.present.go_on import spending
from forkmux.present.listing import short_path
from forkmux.tui import marks, render
from forkmux.tui.outline import Line, Outline
from forkmux.workflows.browse.entry import Entry

_GAP = 2
_LEAST_TASK = 20  # the names give way to it, down to _LEAST_NAME
_LEAST_NAME, _MOST_NAME = 16, 44


class Column(NamedTuple):
    """It is as wide as its widest cell, and is left out if all its cells are empty."""

    heading: str
    cell: Callable[[Entry], Text]
    most: int  # its width at most
    shown: range = range(10_000)  # the widths of a row in which it has a place
    least: int = 0
    keep_end: bool = False


def _agent(entry: Entry) -> Text:
    if entry.conversation:
        return render.line(entry.conversation.agent)
    return render.line((entry.workspace and entry.workspace.command) or "", "dim")


def _kind(entry: Entry) -> Text:
    if entry.is_fork:
        return Text(entry.state, "dim")
    if entry.workspace and entry.workspace.is_registered:
        return Text("workspace", "dim")
    return Text("topic" if entry.state == "topic" else "", "dim")


def _tokens(entry: Entry) -> Text:
    count = entry.spending.spent.tokens if entry.spending else 0
    return Text(spending.tokens(count) if count else "", "dim")


def _cost(entry: Entry) -> Text:
    spent = entry.spending and entry.spending.spent
    return Text(spending.cost(spent) if spent and spent.priced_cost else "", "dim")


def _context(entry: Entry) -> Text:
    if not (entry.spending and entry.spending.standing.context):
        return Text()
    text, style = spending.context(entry.spending.standing)
    return Text(text, style or "dim")


def _active(entry: Entry) -> Text:
    return Text(render.when(entry.minute * 60) if entry.minute else "", "dim")


def _folder(entry: Entry) -> Text:
    if entry.on_host:
        return render.line(entry.on_host.folder, "dim")
    return render.line(short_path(entry.folder), "dim")


def _task(entry: Entry, width: int, *, has_folder: bool) -> Text:
    """Where there is room, what it asks or has answered comes after."""
    if not entry.conversation:
        if about := entry.workspace and entry.workspace.description:
            return render.cell(about, width, "dim")
        return render.cell(
            "" if has_folder else short_path(entry.folder), width, "dim", keep_end=True
        )
    task = render.line(entry.task, "" if entry.is_open or entry.attention else "dim")
    if entry.attention and entry.attention.detail and width >= 60:
        room = max(width // 2, width - cell_len(entry.attention.detail) - 4)
        task.truncate(room, overflow="ellipsis")
        style = marks.REASON_STYLES[entry.attention.reason].removeprefix("bold ")
        task = Text.assemble(task, "  " if task else "", ("→ ", "dim"))
        task.append(render.line(entry.attention.detail, style))
    return render.fitted(task, width)


_WIDE = 150
# The name comes before these. The task takes the width that is left, after `_BEFORE_TASK`.
COLUMNS = [
    Column("STATUS", marks.status, 22, least=9),
    Column("HOST", marks.host, 10),
    Column("AGENT", _agent, 12, range(90, 10_000)),
    Column("KIND", _kind, 9, range(_WIDE, 10_000)),
    Column("LINES", marks.lines, 11),
    Column("", marks.signs, 15, range(_WIDE)),
    Column("MARKS", marks.words, 38, range(_WIDE, 10_000)),
    Column("TOKENS", _tokens, 6, range(130, 10_000)),
    Column("COST", _cost, 10, range(95, 10_000)),
    Column("CTX", _context, 5, range(95, 10_000)),
    Column("ACTIVE", _active, 6, range(110, 10_000)),
    Column("FOLDER", _folder, 24, range(175, 10_000), keep_end=True),
]
_BEFORE_TASK = ("STATUS", "HOST", "AGENT", "KIND")


class Table:
    """It measures the rows once for each listing and width."""

    def __init__(self) -> None:
        self._lines: Sequence[Line] | None = None
        self._row_width = self._name_width = self._task_width = 0
        self._widths: dict[Column, int] = {}

    def headings(self, outline: Outline) -> Text:
        self._measure(outline)
        if not outline.lines:
            return Text()
        name, task = render.cell("  NAME", self._name_width), render.cell("TASK", self._task_width)
        cells = {c: render.cell(c.heading, width) for c, width in self._widths.items()}
        return Text.assemble(_joined(name, task, cells), style="dim")

    def row(self, outline: Outline, line: Line) -> Text:
        self._measure(outline)
        entry, name = line.entry, line.name(self._name_width)
        if line.is_ancestor and entry.attention:  # its own row is on top
            return Text(" " * _GAP).join([name, Text("↑ needs you", "dim")])
        cells = {
            column: render.fitted(column.cell(entry), width, keep_end=column.keep_end)
            for column, width in self._widths.items()
        }
        has_folder = any(column.cell is _folder for column in cells)
        return _joined(name, _task(entry, self._task_width, has_folder=has_folder), cells)

    def _measure(self, outline: Outline) -> None:
        lines, room = outline.lines, outline.row_width
        if lines is self._lines and room == self._row_width:
            return
        self._lines, self._row_width, self._widths = lines, room, {}
        for column in (column for column in COLUMNS if room in column.shown):
            if widest := max((column.cell(line.entry).cell_len for line in lines), default=0):
                width = max(widest, len(column.heading), column.least)
                self._widths[column] = min(width, column.most)
        room -= sum(self._widths.values()) + _GAP * (len(self._widths) + 1)
        name = max((line.name_width for line in lines), default=0)
        with_parent = (line.name_width + 3 + cell_len(line.parent) for line in lines if line.parent)
        name = max(name, min(max(with_parent, default=0), room // 3), len("  NAME"))
        self._name_width = min(
            name, _MOST_NAME, max(min(room - _LEAST_TASK, room // 2), _LEAST_NAME)
        )
        self._task_width = max(room - self._name_width, 0)


def _joined(name: Text, task: Text, cells: dict[Column, Text]) -> Text:
    before = [cell for column, cell in cells.items() if column.heading in _BEFORE_TASK]
    after = [cell for column, cell in cells.items() if column.heading not in _BEFORE_TASK]
    return Text(" " * _GAP).join([name, *before, task, *after])
