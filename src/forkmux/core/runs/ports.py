"""Giving each worktree a block of ports, for as long as `undo` could bring it back."""

import itertools
import zlib

from forkmux.core import App
from forkmux.model import ForkmuxError
from forkmux.model.conversation import PORTS_EACH, Conversation

_BLOCKS = range(20000, 32000, PORTS_EACH)  # below those that the system hands out by itself


def of(app: App, fork: Conversation) -> int:
    """The first of its block, which is chosen when it is first needed."""
    if fork.port:
        return fork.port
    from forkmux.system import ports

    with app.lock("ports"):
        taken = app.conversations.ports()
        if fork.id in taken:
            return taken[fork.id]
        # Other users of this machine choose too, and their servers may not be running now.
        start = zlib.crc32(fork.id.encode()) % len(_BLOCKS)
        for port in itertools.chain(_BLOCKS[start:], _BLOCKS[:start]):
            block = range(port, port + PORTS_EACH)
            if port not in taken.values() and all(map(ports.is_free, block)):
                app.conversations.update(fork.id, port=port)
                return port
    cause = f"Every block of ports from {_BLOCKS.start} to {_BLOCKS.stop - 1} is taken."
    raise ForkmuxError(cause, "`forkmux rm --purge` frees those of deleted forks.")
