"""What the dashboard and the tree share: live entries as nested rows, a filter and a preview."""

import asyncio
import threading
from collections.abc import Callable, Sequence
from functools import partial

from rich.cells import cell_len
from rich.text import Text
from textual.widgets import Input

from forkmux.core import App
from forkmux.model import ForkmuxError, NamedTuple
from forkmux.model.conversation import Conversation, Status
from forkmux.present.failures import explained
from forkmux.tui import preview, program, render, scrolling
from forkmux.tui.widgets import FilterInput
from forkmux.workflows.browse import monitor, overview, polling


class Line(NamedTuple):
    entry: overview.Entry
    guide: str
    matches: bool  # if not, it is shown as the ancestor of one that does

    def name(self, width: int) -> Text:
        entry, guide = self.entry, self.guide[-max(width - 12, 2) :]
        mark, mark_style = ("●", "") if entry.is_open else ("○", "dim")
        if entry.status:
            mark_style = render.STATUS_STYLES[entry.status]
        style = "bold" if entry.depth == 0 else ""
        if entry.status is Status.WAITING:
            mark, style = "◆", mark_style  # another shape too, for terminals with no colour
        if not self.matches or entry.state == "candidate":
            style = "dim"
        name = render.cell(entry.name, width - len(guide) - 2, style)
        return Text.assemble((guide, "dim"), (f"{mark} ", mark_style), name)

    def status(self, width: int) -> Text:
        status = self.entry.status
        return render.cell(status or "", width, render.STATUS_STYLES[status] if status else "")


class Outline(scrolling.Rows[Line]):
    def __init__(self, draw: Callable[["Outline", Line], Text]) -> None:
        super().__init__(partial(draw, self), lambda line: line.entry.key)
        self.entries: Sequence[overview.Entry] = ()
        self.widest_name = self.widest_agent = 0
        self.has_pull_requests = False
        self._words = ""

    @property
    def selected(self) -> overview.Entry | None:
        return self.current.entry if self.current else None

    def list_entries(self, entries: Sequence[overview.Entry], at: str | None = None) -> None:
        self.entries = entries
        self.show(self._filtered(), at)

    def filter(self, words: str) -> None:
        """The cursor goes to the first whose name matches, or else to the first match."""
        self._words = words.strip().casefold()
        lines = self._filtered()
        found = [line.entry for line in lines if line.matches and self._words]
        named = [entry for entry in found if self._words in entry.name.casefold()]
        self.show(lines, next((entry.key for entry in named or found), None))

    def _filtered(self) -> list[Line]:
        words = self._words
        keys = {entry.key for entry in self.entries if not words or overview.matches(entry, words)}
        shown = overview.with_ancestors(self.entries, keys)
        guides = render.guides([entry.depth for entry in shown])
        lines = [Line(e, guide, e.key in keys) for e, guide in zip(shown, guides, strict=True)]
        names = (len(line.guide) + 2 + cell_len(line.entry.name) for line in lines)
        agents = {entry.conversation.agent for entry in shown if entry.conversation}
        self.widest_name = max(names, default=0)
        self.widest_agent = min(max(map(cell_len, agents | {"AGENT"})), 12)
        self.has_pull_requests = any(e.conversation and e.conversation.pull_request for e in shown)
        return lines


class OutlineProgram(program.Program):
    sample: monitor.Sample  # the last, from which the rows were made

    def __init__(
        self, origin: App, draw: Callable[[Outline, Line], Text], topic: Conversation | None = None
    ) -> None:
        """With `topic`, it lists only the topic that holds that conversation."""
        super().__init__(origin)
        self.outline, self.words, self.preview = Outline(draw), FilterInput(), preview.Preview(self)
        self._topic, self._wake = topic, threading.Event()
        self._has_polled = asyncio.Event()
        self._listed: Sequence[overview.Entry] | None = None
        self._awaited = topic.id if topic else None  # the row to select as soon as it appears

    def show_summary(self, entries: Sequence[overview.Entry]) -> None:
        raise NotImplementedError

    def show_selected(self) -> None:
        raise NotImplementedError

    def show_trouble(self, error: ForkmuxError | None) -> None:
        """Called at each update, with what is wrong with the config or with polling."""
        raise NotImplementedError

    def preview_is_stale(self) -> bool:
        return False

    def select(self, key: str) -> None:
        self._awaited = key
        self._wake.set()

    def work_ended(self) -> None:
        self._wake.set()

    async def until_ready_for_keys(self) -> None:
        await self._has_polled.wait()

    def on_load(self) -> None:
        threading.Thread(target=self._poll, daemon=True).start()

    def _poll(self) -> None:
        for update in polling.updates(self.new_app, self._topic, self._wake):
            if not self.call_later(self._receive, update):  # the user has quit
                return

    def on_moved(self) -> None:
        self.show_selected()

    def on_input_changed(self, changed: Input.Changed) -> None:
        if changed.input is self.words:
            self.outline.filter(changed.value)

    def _receive(self, update: polling.Update | Exception) -> None:
        self._has_polled.set()
        if isinstance(update, Exception):
            self.show_trouble(explained(update))
            return
        self.show_trouble(update.config_mistake)
        before, entries, self.sample = self.outline.selected, update.entries, update.sample
        arrived = next((entry.key for entry in entries if entry.key == self._awaited), None)
        if arrived:
            self._awaited = None
        if arrived or entries != self._listed:
            self._listed = entries
            self.outline.list_entries(entries, arrived)
            self.show_summary(entries)
        if self.outline.selected != before or self.preview_is_stale():
            self.show_selected()
