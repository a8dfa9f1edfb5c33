"""Making files ready and colouring them in the background, without making a key wait."""

import asyncio
import threading
import time
from collections.abc import Iterable, Iterator

from forkmux.tui.review import layout, syntax
from forkmux.tui.review.diff_view import DiffView
from forkmux.tui.review.document import Document
from forkmux.tui.review.items import Item
from forkmux.tui.review.state import Entry, State
from forkmux.workflows.review import reading

_SLICE = 0.004  # seconds of work between two looks for a key
_AFTER_A_KEY = 0.05  # seconds in which it gives way
_REDRAW = 0.5  # seconds after which a long file shows the colours that it has so far


class Colouring:
    """It colours in slices. A thread would hold Python's lock each time that a key needs it."""

    def __init__(self, state: State, view: DiffView) -> None:
        self._state, self._view = state, view
        self.last_key = 0.0
        # Cancelling does not stop a thread, and a second must not begin on the same file.
        self._laying_out = threading.Lock()

    async def colour(self, entries: Iterable[Entry]) -> None:
        view = self._view
        for entry in entries:
            await self._give_way()
            document = await asyncio.to_thread(self._laid_out, entry, view.split, view.room)
            if view.document.is_partial and view.document.file is entry.file:
                view.show(document, self._state.comments.get(entry.path, []), view.split)
            await self.read_lines(document)
            await self._colour(document)

    def _laid_out(self, entry: Entry, split: bool, width: int) -> Document:
        def lay_out(document: Document) -> None:
            layout.of(document, self._state.comments.get(entry.path, []), split, width, self._paced)

        with self._laying_out:
            return self._state.prepared(entry, lay_out)

    def _paced(self, items: Iterable[Item]) -> Iterator[Item]:
        """The thread would take half of Python's time from a key that is being answered."""
        for item in items:
            if (rest := self.last_key + _AFTER_A_KEY - time.monotonic()) > 0:
                time.sleep(rest)
            yield item

    async def read_lines(self, document: Document) -> None:
        if document.lines is not None:
            return
        git = self._state.review.whole.git
        lines = await asyncio.to_thread(reading.new_lines, git, document.file)
        lexer = await asyncio.to_thread(syntax.lexer_for, document.path, lines)
        if document.lines is None:
            document.lines = lines
            document.uncoloured = syntax.by_line(lexer, lines) if lexer else iter(())

    async def _colour(self, document: Document) -> None:
        known, began, redraw_at = len(document.colours), time.monotonic(), time.monotonic() + 0.05
        for colours in document.uncoloured:
            document.colours.append(colours)
            if (now := time.monotonic()) - began > _SLICE:
                if now > redraw_at:
                    redraw_at = now + _REDRAW
                    self._redraw(document)
                await asyncio.sleep(0)
                await self._give_way()
                began = time.monotonic()
        if len(document.colours) > known:
            self._redraw(document)

    def _redraw(self, document: Document) -> None:
        if document is self._view.document:
            self._view.redraw()

    async def _give_way(self) -> None:
        while (rest := self.last_key + _AFTER_A_KEY - time.monotonic()) > 0:
            await asyncio.sleep(rest)
