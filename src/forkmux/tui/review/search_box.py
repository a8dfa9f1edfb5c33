"""Where a search is typed."""

import re

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.message import Message

from forkmux.tui.widgets import FilterInput, labelled


class Searched(Message):
    def __init__(self, pattern: re.Pattern[str] | None) -> None:
        super().__init__()
        self.pattern = pattern


class SearchBox(Vertical):
    BINDINGS = [
        Binding("enter", "finish(True)", priority=True),
        Binding("escape", "finish(False)", priority=True),
    ]
    DEFAULT_CSS = "SearchBox { height: 1; padding: 0 1; }"

    def __init__(self) -> None:
        super().__init__()
        self.display = False
        self.words = FilterInput("search; a capital letter makes it exact")

    def compose(self) -> ComposeResult:
        yield labelled("/", self.words)

    def open(self) -> None:
        self.display = True
        self.words.clear()
        self.screen.set_focus(self.words)

    def action_finish(self, is_wanted: bool) -> None:
        text, self.display = self.words.value, False
        flags = re.IGNORECASE if text == text.lower() else re.NOFLAG
        self.post_message(
            Searched(re.compile(re.escape(text), flags) if text and is_wanted else None)
        )
