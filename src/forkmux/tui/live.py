"""What the dashboard and the tree share: rows that follow the agents, a filter and a preview."""

import asyncio
import threading
from collections.abc import Sequence

from textual.widgets import Input

from forkmux.core import App
from forkmux.model import ForkmuxError
from forkmux.model.conversation import Conversation
from forkmux.present.failures import explained
from forkmux.tui import preview, program
from forkmux.tui.outline import Outline
from forkmux.tui.widgets import FilterInput
from forkmux.workflows.browse import monitor, polling
from forkmux.workflows.browse.entry import Entry

_AGES_EVERY = 60  # seconds between two redraws of how long each row has waited
_HEAD_START = 0.2  # seconds. A quick first poll spares the screen from being drawn twice
_FIRST_DRAW = 0.1  # seconds that the first rows have to themselves


class LiveProgram(program.Program):
    sample: monitor.Sample  # the last, from which the rows were made

    def __init__(self, origin: App, outline: Outline, topic: Conversation | None = None) -> None:
        """With `topic`, it lists only the topic that holds that conversation."""
        super().__init__(origin)
        self.outline, self.words, self.preview = outline, FilterInput(), preview.Preview(self)
        self.poller = polling.Poller(self.new_app, topic)
        self._has_polled = asyncio.Event()
        self._has_drawn = threading.Event()
        self._listed: Sequence[Entry] | None = None
        self._awaited = topic.id if topic else None  # the row to select as soon as it appears

    def show_summary(self, entries: Sequence[Entry]) -> None:
        raise NotImplementedError

    def show_selected(self) -> None:
        raise NotImplementedError

    def show_trouble(self, error: ForkmuxError | None) -> None:
        """Called at each update, with what is wrong with the config or with polling."""
        raise NotImplementedError

    def first_row(self, entries: Sequence[Entry]) -> str | None:
        """The key of the row that the cursor starts on."""
        return None

    def preview_is_stale(self) -> bool:
        return False

    def select(self, key: str) -> None:
        self._awaited = key
        self.poller.refresh()

    async def mark_seen(self, *conversations: Conversation, dismiss: bool = False) -> None:
        from forkmux.workflows.browse import actions

        known = self.sample.states
        states = [known[one.id] for one in conversations if one.id in known]
        await self.read(lambda app: actions.mark_as_seen(app, states, dismiss=dismiss))
        self.poller.refresh()

    def work_ended(self) -> None:
        self.poller.refresh()

    async def until_ready_for_keys(self) -> None:
        await self._has_polled.wait()

    def on_load(self) -> None:
        has_rows = threading.Event()
        threading.Thread(target=self._poll, args=[has_rows], daemon=True).start()
        has_rows.wait(_HEAD_START)

    def on_mount(self) -> None:
        self.set_interval(_AGES_EVERY, self._show_ages)

    def _poll(self, has_rows: threading.Event) -> None:
        for update in self.poller.updates():
            if not self.call_later(self._receive, update):  # the user has quit
                return
            has_rows.set()
            self._has_drawn.wait(1)  # tasks and git would hold up the first rows

    def on_moved(self) -> None:
        self.show_selected()

    def on_input_changed(self, changed: Input.Changed) -> None:
        if changed.input is self.words:
            self.outline.filter(changed.value)

    def _show_ages(self) -> None:
        if any(entry.attention or entry.on_host for entry in self.outline.entries):
            self.outline.refresh()

    def _receive(self, update: polling.Update | Exception) -> None:
        if not self._has_polled.is_set():
            self._has_polled.set()
            self.set_timer(_FIRST_DRAW, self._has_drawn.set)
        if isinstance(update, Exception):
            self.show_trouble(explained(update))
            return
        self.show_trouble(update.config_mistake)
        before, entries, self.sample = self.outline.selected, update.entries, update.sample
        if self._listed is None and self._awaited is None:
            self._awaited = self.first_row(entries)
        arrived = self._awaited if any(self._awaited in entry.keys for entry in entries) else None
        if arrived:
            self._awaited = None
        if arrived or entries != self._listed:
            self._listed = entries
            self.outline.list_entries(entries, arrived)
            self.show_summary(entries)
        if self.outline.selected != before or self.preview_is_stale():
            self.show_selected()
