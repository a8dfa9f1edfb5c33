"""Entries as rows: nested, filtered, and with their live status."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from forkmux.model.conversation import Status
from forkmux.tui import looks
from forkmux.tui.rows import Rows
from forkmux.workflows.browse import overview
from forkmux.workflows.browse.overview import Entry


class Line(NamedTuple):
    entry: Entry
    guide: str
    matches: bool  # if not, it is shown as the ancestor of one that does

    def name(self, width: int) -> Text:
        entry, guide = self.entry, self.guide[-max(width - 12, 2) :]
        # The mark of one that waits differs in shape too, for terminals with no colour.
        mark = "◆" if entry.status is Status.WAITING else "●" if entry.is_open else "○"
        plain = "" if entry.is_open else "dim"
        style = looks.STATUS_STYLES[entry.status] if entry.status else plain
        weight = style if entry.status is Status.WAITING else "bold" * (entry.depth == 0)
        name = looks.cell(entry.name, width - len(guide) - 2)
        return Text.assemble(
            (guide, "dim"),
            (f"{mark} ", style),
            (name, weight if self.matches and entry.state != "candidate" else "dim"),
        )

    def status(self) -> tuple[str, str]:
        status = self.entry.status
        return looks.cell(status or "", 7), looks.STATUS_STYLES[status] if status else ""


class Outline(Rows[Line]):
    def __init__(self, draw: Callable[[Line, int], Text]) -> None:
        super().__init__(draw, lambda line: line.entry.key)
        self.entries: Sequence[Entry] = ()
        self.widest_name = self.widest_agent = 0
        self._words = ""

    @property
    def selected(self) -> Entry | None:
        return self.current.entry if self.current else None

    def list_entries(self, entries: Sequence[Entry], at: str | None = None) -> None:
        if entries != self.entries or at:
            self.entries = entries
            self.show(self._filtered(), at)

    def filter(self, words: str) -> None:
        """The cursor goes to the first whose name matches, or else to the first match."""
        self._words = words
        lines = self._filtered()
        found = [line.entry for line in lines if line.matches and words.strip()]
        named = [entry for entry in found if words.strip().casefold() in entry.name.casefold()]
        self.show(lines, next((entry.key for entry in named or found), None))

    def _filtered(self) -> list[Line]:
        words = self._words.strip()
        keys = {entry.key for entry in self.entries if not words or overview.matches(entry, words)}
        shown = overview.with_ancestors(self.entries, keys)
        guides = looks.guides([entry.depth for entry in shown])
        lines = [Line(e, guide, e.key in keys) for e, guide in zip(shown, guides, strict=True)]
        names = (len(line.guide) + 2 + cell_len(line.entry.name) for line in lines)
        agents = {entry.conversation.agent for entry in shown if entry.conversation}
        self.widest_name = max(names, default=0)
        self.widest_agent = min(max(map(cell_len, agents | {"AGENT"})), 12)
        return lines
