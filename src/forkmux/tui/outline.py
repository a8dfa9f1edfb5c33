"""The rows of the dashboard and the tree: nested, filtered, and with the urgent ones on top."""

from collections.abc import Callable, Sequence

from rich.cells import cell_len
from rich.text import Text

from forkmux.model import NamedTuple
from forkmux.tui import marks, render, scrolling
from forkmux.workflows.browse.entry import Entry, by_urgency, matches, with_ancestors


class Line(NamedTuple):
    entry: Entry
    guide: str = ""
    is_ancestor: bool = False  # it is here only for the sake of the rows below it
    is_on_top: bool = False  # it needs the user, and has been taken out of the tree
    parent: str = ""  # the name that a row on top would be under

    @property
    def name_width(self) -> int:
        return len(self.guide) + 2 + cell_len(self.entry.name)

    def name(self, width: int) -> Text:
        entry = self.entry
        guide = self.guide[-max(width - 2 - min(cell_len(entry.name), 10), 2) :]
        mark, mark_style = ("●", "") if entry.is_open else ("○", "dim")
        style = "bold" if entry.depth == 0 or self.is_on_top else ""
        if entry.attention:  # another shape too, for terminals with no colour
            mark = "◆" if entry.is_open else "◇"
            mark_style = marks.REASON_STYLES[entry.attention.reason]
        elif entry.status:
            mark_style = render.STATUS_STYLES[entry.status]
        if self.is_ancestor or entry.state == "candidate":
            style = mark_style = "dim"
        name = Text.assemble((guide, "dim"), (f"{mark} ", mark_style))
        name.append(render.line(entry.name, style))
        if self.parent and width >= name.cell_len + 3 + min(cell_len(self.parent), 5):
            name.append(render.line(f" ‹ {self.parent}", "dim"))
        return render.fitted(name, width)


class Outline(scrolling.Rows[Line | None]):
    """None is the rule below the rows that need the user. The cursor steps over it."""

    def __init__(self, draw: Callable[["Outline", Line], Text], *, urgent_first: bool) -> None:
        super().__init__(self._draw_line, _identity)
        self.entries: Sequence[Entry] = ()
        self.lines: list[Line] = []
        self.empty = "Looking for conversations…"
        self._draw_row, self._urgent_first = draw, urgent_first
        self._words = ""

    @property
    def selected(self) -> Entry | None:
        return self.current.entry if self.current else None

    def list_entries(self, entries: Sequence[Entry], at: str | None = None) -> None:
        """The cursor goes to the entry with the key `at`, or else stays with its own."""
        self.entries = entries
        self._list([at] if at else None)

    def filter(self, words: str) -> None:
        """The cursor goes to the first whose name matches, or else to the first match."""
        self._words = words = words.strip().casefold()
        found = [entry for entry in self.entries if words and matches(entry, words)]
        exact = [entry for entry in found if words == entry.name.casefold()]
        named = [entry for entry in found if words in entry.name.casefold()]
        self._list(next((entry.keys for entry in exact or named or found), None))

    def go_to(self, place: int) -> None:
        if 0 <= place < len(self.items) and self.items[place] is None:
            place += 1 if place > self.cursor else -1
        super().go_to(place)

    def _list(self, wanted: list[str] | None) -> None:
        before, row_on_screen = self.current, self.cursor - self.scroll_offset.y
        on_top, below = self._arranged()
        self.lines = on_top + below
        items = [*on_top, None, *below] if on_top and below else [*self.lines]
        if not wanted and before and _identity(before) not in map(_identity, self.lines):
            wanted = before.entry.keys  # it has moved to the top or back, or has been started
        found = (line for key in wanted or () for line in self.lines if key in line.entry.keys)
        self.show(items, next(map(_identity, found), None))
        if self.items and self.current is None:  # its row has gone, and the rule is there now
            self.go_to(self.cursor - 1)
        if 0 <= row_on_screen < self.size.height:  # unless the wheel has taken it out of view
            self.call_after_refresh(self.reveal)

    def _arranged(self) -> tuple[list[Line], list[Line]]:
        words, entries = self._words, self.entries
        found = [entry for entry in entries if not words or matches(entry, words)]
        urgent = by_urgency(found) if self._urgent_first else []
        names = {entry.key: entry.name for entry in entries} if urgent else {}
        on_top = [Line(e, is_on_top=True, parent=names.get(_parent(e), "")) for e in urgent]
        keys = {entry.key for entry in found} - {entry.key for entry in urgent}
        shown = with_ancestors(entries, keys)
        guides = render.guides([entry.depth for entry in shown])
        return on_top, [Line(e, g, e.key not in keys) for e, g in zip(shown, guides, strict=True)]

    def _draw_line(self, line: Line | None) -> Text:
        return self._draw_row(self, line) if line else Text("┄" * self.row_width, "dim")


def _identity(line: Line | None) -> tuple[str, bool]:
    return (line.entry.key, line.is_on_top) if line else ("", False)


def _parent(entry: Entry) -> str:
    return (entry.conversation and entry.conversation.parent) or ""
