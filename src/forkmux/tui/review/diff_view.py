"""The panel with one file's diff, its cursor and its range. Only the rows in view are drawn."""

import re
from bisect import bisect_right
from collections.abc import Sequence

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from forkmux.model.diff.hunks import Line
from forkmux.model.review.comments import Placed, Side
from forkmux.tui.review import items, layout
from forkmux.tui.review.document import Document
from forkmux.tui.review.drawing import CONSOLE, MATCH, Drawer, Look
from forkmux.tui.review.items import Code, Heading, Item, Remark

_PLAIN = Style(color="default", bgcolor="default")
_MARGIN = 3  # rows kept in view beyond the cursor


class Clicked(Message):
    def __init__(self, *, twice: bool = False) -> None:
        super().__init__()
        self.twice = twice


class DiffView(ScrollView, can_focus=False, inherit_bindings=False):
    def __init__(self) -> None:
        super().__init__(classes="panel")
        self.document = Document("", None)
        self.items: Sequence[Item] = ()
        self.cursor = 0
        self.anchor_place: int | None = None  # where a range began
        self.side = Side.NEW  # of a pair, side by side
        self.split = self.is_active = False
        self.search: re.Pattern[str] | None = None
        self.chosen: set[int] = set()  # hunks
        self._drawer = Drawer(self.document, 0, False, None)
        self._comments: Sequence[Placed] = ()
        self._starts: Sequence[int] = [0]
        self._drawn: dict[tuple[int, Look], list[Text]] = {}
        self._strips: dict[tuple[int, Look], Strip] = {}
        self._laid_out_for = 0  # a width
        self._pressed_on: int | None = None

    @property
    def current(self) -> Item | None:
        return self.items[self.cursor] if self.items else None

    @property
    def is_among_lines(self) -> bool:
        """Whether the selection is past the notes and comments on the whole file."""
        return any(isinstance(item, Code | Heading) for item in self.items[: self.selection().stop])

    def selected_hunks(self) -> set[int]:
        """A comment counts as in the hunk that it hangs from."""
        first, end = self.selection().start, self.selection().stop
        while first and isinstance(self.items[first], Remark):
            first -= 1
        inside = (item for item in self.items[first:end] if isinstance(item, Code | Heading))
        return {item.hunk for item in inside if item.hunk is not None}

    def selection(self) -> range:
        other_end = self.cursor if self.anchor_place is None else self.anchor_place
        return range(min(self.cursor, other_end), max(self.cursor, other_end) + 1)

    def selected_lines(self) -> list[Line]:
        chosen = self.items[self.selection().start : self.selection().stop]
        return [line for item in chosen for line in items.lines_in(item, self.split)]

    def lines_at_cursor(self) -> list[Line]:
        return list(items.lines_in(self.current, self.split)) if self.current else []

    def line_number(self) -> int:
        """In the new file: that of the cursor, or of the nearest line that is still there."""
        for places in (range(self.cursor, len(self.items)), range(self.cursor, -1, -1)):
            for item in (self.items[place] for place in places if self.items):
                if isinstance(item, Remark) and item is self.current and item.placed.place.first:
                    return item.placed.place.first
                if isinstance(item, Code) and item.line and item.line.new:
                    return item.line.new
        return 0

    @property
    def room(self) -> int:
        return self.content_size.width - 1  # less the scrollbar

    def show(self, document: Document, comments: Sequence[Placed], split: bool) -> None:
        """In the same file, the cursor stays on its line and at its height."""
        placed = layout.of(document, comments, split, self.room)
        cursor, height = 0, 0
        if document.path == self.document.path and self.items:
            cursor = self._place_among(placed.items)
            height = self._starts[self.cursor] - self.scroll_offset.y
        if placed.items != self.items:
            self.anchor_place = None
        self.document, self._comments, self.split = document, comments, split
        self.items, self._starts, self.cursor = placed.items, placed.starts, cursor
        self._laid_out_for = self.room
        self.virtual_size = Size(0, self._starts[-1])
        self._scroll(self._starts[cursor] - height)
        self.redraw()

    def _place_among(self, shown: Sequence[Item]) -> int:
        current, number = self.items[self.cursor], self.line_number()
        if shown[self.cursor : self.cursor + 1] == [current]:
            return self.cursor
        if current in shown and self.cursor:
            return shown.index(current)
        if isinstance(current, Remark):
            remarks = ((n, item) for n, item in enumerate(shown) if isinstance(item, Remark))
            for place, remark in remarks:
                if remark.placed.comment.id == current.placed.comment.id:
                    return place
        lines = ((n, item.line) for n, item in enumerate(shown) if isinstance(item, Code))
        later = (place for place, line in lines if line and line.new >= number)
        return next(later, 0) if self.cursor else 0

    def on_resize(self) -> None:
        self._fit()
        self._reveal()

    def render_lines(self, crop: Region) -> list[Strip]:
        self._fit()  # the news of a new size comes some frames after the size
        return super().render_lines(crop)

    def _fit(self) -> None:
        if self.room != self._laid_out_for:
            self.show(self.document, self._comments, self.split)

    def redraw(self) -> None:
        """After a change of colours, or of the search."""
        self._drawer = Drawer(self.document, self.room, self.split, self.search)
        self._drawn, self._strips = {}, {}
        self.refresh()

    def go_to(self, place: int, *, to_top: bool = False) -> None:
        self.cursor = max(min(place, len(self.items) - 1), 0)
        if to_top and not self._is_in_view(self._starts[self.cursor] + _MARGIN * 2):
            self._scroll(self._starts[self.cursor] - _MARGIN)
        self._reveal()
        self.refresh()

    def reveal_match(self) -> None:
        """In a line that is taller than the panel, it may be far from the start."""
        if self.search is None or self.current is None:
            return
        rows = self._drawer.rows(self.current, Look())
        matching = (n for n, row in enumerate(rows) if any(s.style == MATCH for s in row.spans))
        row = self._starts[self.cursor] + next(matching, 0)
        if not self._is_in_view(row):
            self._scroll(row - _MARGIN)

    def step(self, by: int) -> None:
        """An item that is taller than the panel is scrolled through first."""
        if not self.items:
            return
        edge = self._starts[self.cursor + 1] - 1 if by > 0 else self._starts[self.cursor]
        if self._is_tall(self.cursor) and not self._is_in_view(edge):
            self._scroll(self.scroll_offset.y + by * (self.size.height // 2))
        else:
            self.go_to(self.cursor + by)

    def page(self, by: int) -> None:
        rows = by * max(self.size.height - 1, 1)
        top = self.scroll_offset.y
        row = min(max(self._starts[self.cursor], top), top + self.size.height - 1) + rows
        self._scroll(top + rows)
        self.cursor = self._place_at(max(row, 0))
        self.refresh()

    def _reveal(self) -> None:
        if not self.items:
            return
        first, end = self._starts[self.cursor], self._starts[self.cursor + 1]
        top, height = self.scroll_offset.y, self.size.height
        if not self._is_tall(self.cursor):
            margin = min(_MARGIN, (height - (end - first)) // 2)
            self._scroll(min(max(top, end + margin - height), first - margin))
        elif not first <= top < end:
            self._scroll(first)

    def _scroll(self, row: int) -> None:
        row = max(min(row, self._starts[-1] - self.size.height), 0)
        self.scroll_to(0, row, animate=False, force=True, immediate=True)

    def _is_tall(self, place: int) -> bool:
        return self._starts[place + 1] - self._starts[place] > self.size.height

    def _is_in_view(self, row: int) -> bool:
        return 0 <= row - self.scroll_offset.y < self.size.height

    def _place_at(self, row: int) -> int:
        return max(min(bisect_right(self._starts, row), len(self.items)) - 1, 0)

    def render_line(self, y: int) -> Strip:
        row, width = y + self.scroll_offset.y, self.scrollable_content_region.width
        if row >= self._starts[-1]:
            return Strip.blank(width, _PLAIN)
        place = self._place_at(row)
        item = self.items[place]
        look = Look(
            cursor=self.is_active and place == self.cursor,
            selected=self.is_active and place in self.selection(),
            chosen=isinstance(item, Code | Heading) and item.hunk in self.chosen,
            side=self.side,
        )
        if (row, look) not in self._strips:
            if (place, look) not in self._drawn:
                self._drawn[place, look] = self._drawer.rows(item, look)
            mark = (
                "▶" if look.cursor and row == self._starts[place] else "┃" if look.chosen else " "
            )
            body = self._drawn[place, look][row - self._starts[place]]
            text = Text.assemble((mark, "bold cyan"), body, end="")
            self._strips[row, look] = Strip(Segment.apply_style(text.render(CONSOLE), _PLAIN))
        return self._strips[row, look].crop_extend(0, width, _PLAIN)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if (offset := event.get_content_offset(self)) is None or event.button != 1:
            return
        self._pressed_on = self.cursor = self._place_at(offset.y + self.scroll_offset.y)
        self.anchor_place = None
        self.side = Side.OLD if self.split and offset.x < self.size.width // 2 else Side.NEW
        self.refresh()
        self.post_message(Clicked())

    def on_mouse_move(self, event: events.MouseMove) -> None:
        offset = event.get_content_offset(self)
        if event.button != 1 or offset is None or self._pressed_on is None:
            return
        if (place := self._place_at(offset.y + self.scroll_offset.y)) != self.cursor:
            self.anchor_place = self._pressed_on
            self.go_to(place)
            self.post_message(Clicked())

    def on_mouse_up(self) -> None:
        self._pressed_on = None

    def on_click(self, event: events.Click) -> None:
        if event.chain == 2:
            self.post_message(Clicked(twice=True))
