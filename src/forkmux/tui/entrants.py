"""A race's entrants, as rows and as pages."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from forkmux.core.app import App
from forkmux.model.conversation import Conversation
from forkmux.model.errors import ForkmuxError
from forkmux.present import races as table
from forkmux.present.cells import Cell
from forkmux.tui import looks
from forkmux.workflows.race import compare
from forkmux.workflows.race.compare import Checking, EntrantResult

# What matters most comes first, as a narrow screen cuts off the rest.
_COLUMNS = ("NAME", "STATUS", "CHECK", "APPLIES", "FILES", "LINES", "STRAYS", "TIME", "TOKENS")
_WIDEST_CELL = 28
_END_OF_LOG = 200_000  # bytes


class Entrant(NamedTuple):
    result: EntrantResult
    cells: dict[str, tuple[str, str]]  # by heading: text and style
    page: list[Text]

    @property
    def conversation(self) -> Conversation:
        return self.result.state.conversation

    @property
    def id(self) -> str:
        return self.conversation.id

    @property
    def name(self) -> str:
        return self.conversation.name

    @property
    def awaits_check(self) -> bool:
        return self.result.has_check and not (self.result.check or self.result.busy)


def read(app: App, race: str, checking: Checking) -> list[Entrant]:
    return [_entrant(result) for result in compare.compare(app, race, checking)]


def headings(entrants: Sequence[Entrant]) -> Text:
    cells = (looks.cell(heading, width) for heading, width in _widths(entrants).items())
    return Text("  " + "  ".join(cells), "dim")


def row(entrant: Entrant, entrants: Sequence[Entrant], *, is_pinned: bool) -> Text:
    cells = [
        Text(looks.cell(entrant.cells[heading][0], width), entrant.cells[heading][1])
        for heading, width in _widths(entrants).items()
    ]
    return Text.assemble(("» " if is_pinned else "  ", "cyan"), Text("  ").join(cells))


def log(result: EntrantResult) -> list[Text]:
    if result.check is None:
        raise ForkmuxError(
            f"No check has run on the files that {result.state.name} has now.",
            "`forkmux compare --check CMD` gives the race a check.",
        )
    with open(result.check.log, "rb") as file:
        file.seek(max(os.path.getsize(result.check.log) - _END_OF_LOG, 0))
        printed = file.read().decode(errors="replace")
    return [*looks.prose(f"$ {result.check.command}", "bold"), *looks.pane(printed)]


def patch_page(read_patch: Callable[[], str], if_empty: str) -> list[Text]:
    try:
        patch = read_patch()
    except ForkmuxError as error:  # the entrant has just been removed
        return looks.prose(error.cause, "red")
    return looks.patch(patch) if patch else [Text(if_empty, "dim")]


def _entrant(result: EntrantResult) -> Entrant:
    cells = dict(zip(table.HEADINGS, map(_styled, table.row(result)), strict=True))
    page = [line for r in table.remarks(result) for line in looks.prose(*_styled(r))]
    if work := result.work:
        page += [Text()] * bool(page)
        page += patch_page(work.patch, "No changes.")
    return Entrant(result, cells, page)


def _styled(cell: Cell) -> tuple[str, str]:
    return (cell, "") if isinstance(cell, str) else cell


def _widths(entrants: Sequence[Entrant]) -> dict[str, int]:
    """Of the columns that have something to say."""
    columns = {heading: {e.cells[heading][0] for e in entrants} for heading in _COLUMNS}
    return {
        heading: min(max(map(cell_len, {heading, *texts})), _WIDEST_CELL)
        for heading, texts in columns.items()
        if texts - {"-"}
    }
