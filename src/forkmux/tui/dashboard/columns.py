"""The dashboard's columns.

To add one, write its cell function and give it a line in `COLUMNS`. A cell draws the facts of an
`Entry`, so one that needs another fact adds a field to that in workflows/browse/overview.py.
"""

from collections.abc import Callable

from rich.text import Text

from forkmux.model import NamedTuple
from forkmux.present.listing import short_path
from forkmux.tui import render
from forkmux.tui.outline import Line, Outline

_CHECKS = {"passed": ("✓", "green"), "failed": ("✗", "red"), "pending": ("…", "yellow")}


class Column(NamedTuple):
    heading: str
    width: int
    cell: Callable[[Line, int], Text]  # gets the row, and the width to fill
    widens_to: Callable[[Outline], int] = lambda outline: 0  # to fit its longest cell
    is_needed: Callable[[Outline], bool] = lambda outline: True


def _state(line: Line, width: int) -> Text:
    entry = line.entry
    style = {"running": "", "conflict": "bold red"}.get(entry.state, "dim")
    unsaved = entry.workspace and entry.is_open and not entry.workspace.is_registered
    return render.cell("ad hoc" if unsaved else entry.state, width, style)


def _agent(line: Line, width: int) -> Text:
    if conversation := line.entry.conversation:
        return render.cell(conversation.agent, width)
    command = line.entry.workspace.command if line.entry.workspace else None
    return render.cell(command or "", width, "dim")


def _active(line: Line, width: int) -> Text:
    minute = line.entry.minute
    return render.cell(render.when(minute * 60) if minute else "", width, "dim")


def _pull_request(line: Line, width: int) -> Text:
    fork = line.entry.conversation
    if not (fork and (status := fork.pull_request)):
        return render.cell("", width)
    mark, style = _CHECKS.get(status.checks or "", ("", ""))
    if status.is_over:
        mark, style = "", "magenta" if status.state == "merged" else "dim"
    return render.cell(f"{status.state} {mark}".strip(), width, style)


def _folder(line: Line, width: int) -> Text:
    return render.cell(short_path(line.entry.folder), width, "dim", keep_end=True)


COLUMNS = [
    Column("  NAME", 12, Line.name, widens_to=lambda outline: outline.widest_name + 1),
    Column("STATE", 9, _state),
    Column("AGENT", 7, _agent, widens_to=lambda outline: outline.widest_agent + 1),
    Column("STATUS", 7, Line.status),
    Column("ACTIVE", 6, _active),
    Column("PR", 8, _pull_request, is_needed=lambda outline: outline.has_pull_requests),
    Column("FOLDER", 14, _folder),
]


def headings(outline: Outline) -> Text:
    return Text(" ", "dim").join(render.cell(c.heading, width) for c, width in _layout(outline))


def row(outline: Outline, line: Line) -> Text:
    return Text(" ").join(column.cell(line, width) for column, width in _layout(outline))


def _layout(outline: Outline) -> list[tuple[Column, int]]:
    """The first column widens only as far as there is room, and the last takes what is left."""
    shown = [column for column in COLUMNS if column.is_needed(outline)]
    widths = [max(column.width, column.widens_to(outline)) for column in shown]
    room = outline.row_width - (len(shown) - 1)
    widths[0] = max(min(widths[0], room - sum(widths[1:])), COLUMNS[0].width)
    widths[-1] = room - sum(widths[:-1])
    return list(zip(shown, widths, strict=True))
