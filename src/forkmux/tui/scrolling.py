"""Lines to read, and rows to choose from. Only those in view are drawn, however many there are."""

from collections.abc import Callable, Hashable, Sequence
from typing import Generic, TypeVar

from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import Binding
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

Item = TypeVar("Item")

# A screen keeps the keys, and passes the way that each stands for to `move`.
SCROLL_KEYS = {"up": "up", "down": "down", "pageup": "page_up", "pagedown": "page_down"}
ROW_KEYS = SCROLL_KEYS | {"ctrl+p": "up", "ctrl+n": "down"}
ROW_BINDINGS = [Binding(key, f"move('{way}')", priority=True) for key, way in ROW_KEYS.items()]
_CONSOLE = Console()  # only for its knowledge of style names
_PLAIN = Style(color="default", bgcolor="default")


class Moved(Message):
    """The cursor is on another item."""


class Chosen(Message):
    """An item was double-clicked."""


class _Lines(ScrollView, can_focus=False, inherit_bindings=False):
    def _lines_down(self, way: str) -> int:
        page, whole = max(self.size.height - 1, 1), self.virtual_size.height
        steps = {"up": -1, "down": 1, "page_up": -page, "page_down": page}
        return (steps | {"first": -whole, "last": whole}).get(way, 0)

    def _strip(self, text: Text) -> Strip:
        left, width = self.scroll_offset.x, self.scrollable_content_region.width
        text = Text.assemble(text, end="")  # `render` leaves out the style of a text with no spans
        segments = Segment.apply_style(text.render(_CONSOLE), _PLAIN)
        return Strip(segments).crop_extend(left, left + width, _PLAIN)


class Pager(_Lines):
    def __init__(
        self,
        lines: Sequence[Text] = (),
        *,
        wrap: bool = False,
        at_end: bool = False,
        classes: str = "",
    ) -> None:
        super().__init__(classes=classes)
        self._title = Text()
        self._source = self._lines = lines
        self._wraps, self._at_end = wrap, at_end
        self._fitted_to = 0  # a width

    def show(self, lines: Sequence[Text], *, wrap: bool = False, at_end: bool = False) -> None:
        """It stays scrolled as it was, unless it is to follow the end."""
        if (lines, wrap, at_end) != (self._source, self._wraps, self._at_end):
            self._source, self._wraps, self._at_end = lines, wrap, at_end
            self.on_resize()

    def set_title(self, title: Text) -> None:
        if title != self._title:  # setting it redraws the whole panel
            self._title = self.border_title = title

    def move(self, way: str) -> None:
        across = {"left": -8, "right": 8}.get(way, 0)
        self.scroll_relative(across, self._lines_down(way), animate=False, force=True)

    def rewind(self) -> None:
        self.scroll_to(0, 0, animate=False, force=True)

    def on_resize(self) -> None:
        self._fitted_to = self.content_size.width
        self._lines = self._wrapped(self._fitted_to) if self._wraps else self._source
        widest = max((line.cell_len for line in self._lines), default=0)
        self.virtual_size = Size(widest, len(self._lines))
        self.refresh()
        if self._at_end:
            self.call_after_refresh(self.move, "last")

    def render_lines(self, crop: Region) -> list[Strip]:
        if self._fitted_to != self.content_size.width:  # the news of that comes a frame late
            self.on_resize()
        return super().render_lines(crop)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        """For a pager whose height is `auto`."""
        return len(self._wrapped(width))

    def render_line(self, y: int) -> Strip:
        place = y + self.scroll_offset.y
        return self._strip(self._lines[place] if place < len(self._lines) else Text())

    def _wrapped(self, width: int) -> list[Text]:
        width = max(width - 1, 1)  # less the scrollbar
        lines: list[Text] = []
        for line in self._source:
            fits = line.no_wrap or line.cell_len <= width
            lines += [line] if fits else line.wrap(_CONSOLE, width)
        return lines


class Rows(_Lines, Generic[Item]):
    def __init__(self, draw: Callable[[Item], Text], identify: Callable[[Item], Hashable]) -> None:
        super().__init__()
        self.items: Sequence[Item] = ()
        self.cursor = 0
        self.empty = ""  # shown when there are no items
        self._draw, self._identify = draw, identify

    @property
    def current(self) -> Item | None:
        return self.items[self.cursor] if self.items else None

    @property
    def row_width(self) -> int:
        """Room for a scrollbar is always left, so that columns stay put when one comes."""
        return self.content_size.width - 1

    def show(self, items: Sequence[Item], at: Hashable = None) -> None:
        """The cursor goes to the item that `at` identifies, or else stays on its own."""
        before = self._current_key()
        places = {self._identify(item): place for place, item in enumerate(items)}
        self.items = items
        self.virtual_size = Size(0, len(items))
        place = places.get(at, places.get(before, self.cursor))
        self.cursor = max(min(place, len(items) - 1), 0)
        self.refresh()
        if self._current_key() != before or at is not None:
            self.call_after_refresh(self.reveal)
            self.post_message(Moved())

    def move(self, way: str) -> None:
        self.go_to(self.cursor + self._lines_down(way))

    def go_to(self, place: int) -> None:
        before, self.cursor = self.cursor, max(min(place, len(self.items) - 1), 0)
        self.reveal()
        if self.cursor != before:
            self.refresh_line(before)
            self.refresh_line(self.cursor)
            self.post_message(Moved())

    def render_line(self, y: int) -> Strip:
        place = y + self.scroll_offset.y
        if place >= len(self.items):
            return self._strip(Text(self.empty if place == 0 else "", "dim"))
        text = self._draw(self.items[place])
        if place == self.cursor:
            text = Text(text.plain + " " * self.size.width, "reverse")
        return self._strip(text)

    def on_resize(self) -> None:
        self.reveal()

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and (place := offset.y + self.scroll_offset.y) < len(self.items):
            self.go_to(place)
            if event.chain == 2:
                self.post_message(Chosen())

    def _current_key(self) -> Hashable:
        return self._identify(self.items[self.cursor]) if self.items else None

    def reveal(self) -> None:
        row = Region(0, self.cursor, 1, 1)
        self.scroll_to_region(row, animate=False, force=True, immediate=True, x_axis=False)
