"""Keys in the order typed, each acting on what the one before it left."""

import asyncio

from textual import events
from textual.app import App
from textual.message_pump import MessagePump

_TIMEOUT = 0.5  # seconds for a widget that closes meanwhile, and so never answers


class OrderedKeys(App[str]):
    """Textual hands a key on while the last is still in some widget's queue. In a burst, Enter
    would then overtake the end of a filter and act on the wrong row."""

    def __init__(self, *, ansi_color: bool) -> None:
        super().__init__(ansi_color=ansi_color)
        self._typed: asyncio.Queue[events.Key | events.Paste] = asyncio.Queue()

    async def until_ready_for_keys(self) -> None:
        """Those that are typed earlier wait."""

    def take_key(self, event: events.Key) -> bool:
        """A first look at each key. True keeps it from the widgets."""
        return False

    def on_ready(self) -> None:
        self.run_worker(self._hand_on_keys())

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self._typed.put_nowait(event)
        else:
            await super().on_event(event)

    async def _hand_on_keys(self) -> None:
        await self.until_ready_for_keys()
        while True:
            event = await self._typed.get()
            if not (isinstance(event, events.Key) and self.take_key(event)):
                await super().on_event(event)
            # The key bubbles up to its binding, and then the news of what that did.
            for _ in range(2):
                for node in (self.focused or self.screen).ancestors_with_self:
                    await _caught_up(node)


async def _caught_up(node: MessagePump) -> None:
    done = asyncio.get_running_loop().create_future()
    if node.call_later(done.set_result, None):
        await asyncio.wait([done], timeout=_TIMEOUT)
