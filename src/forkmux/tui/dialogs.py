"""Boxes that come up over a screen."""

from collections.abc import Sequence
from typing import TypeVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widget import Widget

from forkmux.model import one_line
from forkmux.tui import render, scrolling, widgets

Result = TypeVar("Result")
_READING_KEYS = (
    scrolling.SCROLL_KEYS
    | {"k": "up", "j": "down", "b": "page_up", "space": "page_down"}
    | {"left": "left", "right": "right", "h": "left", "l": "right"}
    | {"home": "first", "end": "last", "g": "first", "G": "last"}
)


class Dialog(ModalScreen[Result | None]):
    """Esc closes it with None."""

    BINDINGS = [("escape", "close")]

    def box(self, title: str, *children: Widget) -> Widget:
        box = Vertical(*children, id="box")
        box.border_title = Text(one_line(title, 200))
        return box

    def action_close(self, result: Result | None = None) -> None:
        if self.is_active:  # a second key may have been on its way
            self.dismiss(result)


class Notice(Dialog[str]):
    """It stays until a key is pressed, and closes with that key."""

    KEYS = [("any", "closes")]

    def __init__(self, title: str, lines: Sequence[str], style: str = "bold") -> None:
        super().__init__()
        body = [text for line in lines for text in render.prose(line)]
        gap = [Text()] if body else []
        self._pager = scrolling.Pager([*render.prose(title, style), *gap, *body], wrap=True)
        self._hints = widgets.Hints(*self.KEYS)

    def compose(self) -> ComposeResult:
        yield self.box("", self._pager, self._hints)

    def on_resize(self) -> None:
        self.call_after_refresh(self._show_hints)

    def _show_hints(self) -> None:
        """Nobody should agree to a file without knowing that there is more of it."""
        more = [("down", "read on")] if self._pager.max_scroll_y else []
        self._hints.show([*self.KEYS, *more])

    def on_key(self, event: events.Key) -> None:
        event.stop()
        if event.key in scrolling.SCROLL_KEYS and self._pager.max_scroll_y:
            self._pager.move(scrolling.SCROLL_KEYS[event.key])
        else:
            self.action_close(event.key)


class Confirmation(Notice):
    """Only `y` agrees, as Enter is too easily pressed twice."""

    KEYS = [("y", "yes"), ("n", "no")]


class Reader(Dialog[None]):
    """A whole screen of text, such as a diff."""

    def __init__(
        self, title: str, lines: Sequence[Text], *, wrap: bool = False, at_end: bool = False
    ) -> None:
        super().__init__(classes="large")
        self._title, self._pager = title, scrolling.Pager(lines, wrap=wrap, at_end=at_end)

    def compose(self) -> ComposeResult:
        keys = widgets.Hints(("down", "scroll"), ("space", "page"), ("escape", "close"))
        yield self.box(self._title, self._pager, keys)

    def on_key(self, event: events.Key) -> None:
        event.stop()
        if event.key in _READING_KEYS:
            self._pager.move(_READING_KEYS[event.key])
        elif event.key in ("escape", "enter", "q", "question_mark"):
            self.action_close()
