"""Keys, handed on in order, and each to the screen that it was typed for."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from textual import events
from textual.app import App as TextualApp
from textual.screen import Screen

from forkmux.model import NamedTuple

T = TypeVar("T")
Typed = events.Key | events.Paste

_TIMEOUT = 0.5  # seconds for a widget that closes meanwhile, and so never answers
_PAUSE, _PAUSE_IN_TEXT = 0.6, 1.5  # seconds without a key, after which a late dialog may open
_REACTION = 0.25  # seconds. A key that comes sooner after a late dialog was not meant for it
_LONGEST_HOLD = 3  # seconds
_WITHDRAWN: Any = object()


class _Moment(NamedTuple):
    screens: list[Screen[Any]]
    presses: int


class Keyboard:
    def __init__(self, program: TextualApp[Any]) -> None:
        self._program = program
        self._typed: asyncio.Queue[Typed] = asyncio.Queue()
        self._presses, self._last_press = 0, 0.0
        self._released = asyncio.Event()
        self._released.set()
        self._late: Screen[Any] | None = None  # a dialog that the user was not waiting for
        self._late_since = 0.0
        # Where the user was when each task began its last piece of slow work.
        self._began: WeakKeyDictionary[Any, _Moment] = WeakKeyDictionary()

    def put(self, event: Typed) -> None:
        self._typed.put_nowait(event)

    async def hand_on(self, deliver: Callable[[Typed], Awaitable[None]]) -> None:
        """Textual hands a key on while the last is still in some widget's queue. In a burst, Enter
        would then overtake the end of a filter and act on the wrong row."""
        while True:
            event = await self._typed.get()
            if not self._released.is_set():
                await self._wait_for_release()
            await self._withdraw_unseen_dialog()
            self._presses, self._last_press = self._presses + 1, time.monotonic()
            await deliver(event)
            # The key bubbles up to its binding, and then the news of what that did.
            for _ in range(2):
                await self._catch_up()

    @contextmanager
    def held(self) -> Iterator[None]:
        """While a form is made ready, so that text typed ahead for it is not taken for commands."""
        self._released.clear()
        try:
            yield
        finally:
            self._released.set()

    def work_begins(self) -> None:
        self._began[asyncio.current_task()] = _Moment(self._program.screen_stack, self._presses)

    async def open(self, dialog: Callable[[], Screen[T]]) -> T:
        """Show a dialog, and wait for its result.

        If the user has gone on to something else during the work before it, it waits for a pause.
        """
        began = self._began.pop(asyncio.current_task(), None)
        if began is None or began.presses == self._presses:
            return await self._program.push_screen_wait(dialog())
        while True:
            while not self._is_free(began.screens):
                await asyncio.sleep(0.1)
            screen = dialog()
            self._late, self._late_since = screen, time.monotonic()
            if (result := await self._program.push_screen_wait(screen)) is not _WITHDRAWN:
                return result

    def _is_free(self, screens: list[Screen[Any]]) -> bool:
        program = self._program
        if program.screen not in screens:  # the user has opened another since
            return False
        in_text = program.focused is not None  # only fields take the focus
        return time.monotonic() - self._last_press > (_PAUSE_IN_TEXT if in_text else _PAUSE)

    async def _withdraw_unseen_dialog(self) -> None:
        """It comes back at the next pause."""
        is_on_top = self._late is self._program.screen
        if self._late and is_on_top and time.monotonic() - self._late_since < _REACTION:
            self._last_press = time.monotonic()
            await self._late.dismiss(_WITHDRAWN)

    async def _wait_for_release(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._released.wait(), _LONGEST_HOLD)
        self._released.set()
        for _ in range(2):
            await self._catch_up()

    async def _catch_up(self) -> None:
        for node in (self._program.focused or self._program.screen).ancestors_with_self:
            caught_up = asyncio.get_running_loop().create_future()
            if node.call_later(caught_up.set_result, None):
                await asyncio.wait([caught_up], timeout=_TIMEOUT)
