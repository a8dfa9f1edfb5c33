"""Giving each worktree a block of ports. A deleted one keeps its block until none is left."""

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
    with app.lock("ports"):
        if port := app.conversations.ports().get(fork.id):
            return port
        while not (port := _free(app, fork)):
            if not app.conversations.release_a_port():
                cause = f"Every block of ports from {_BLOCKS.start} to {_BLOCKS.stop - 1} is taken."
                raise ForkmuxError(cause, "Remove some forks, with `forkmux clean` or `rm`.")
        app.conversations.update(fork.id, port=port)
        return port


def _free(app: App, fork: Conversation) -> int | None:
    from forkmux.system import ports

    taken = set(app.conversations.ports().values())
    # Other users of this machine choose too, and their servers may not be running now.
    start = zlib.crc32(fork.id.encode()) % len(_BLOCKS)
    if fork.host:  # which starts from the same id, and may be another account of this machine
        start = (start + len(_BLOCKS) // 2) % len(_BLOCKS)
    untaken = (p for p in itertools.chain(_BLOCKS[start:], _BLOCKS[:start]) if p not in taken)
    return next((p for p in untaken if all(map(ports.is_free, range(p, p + PORTS_EACH)))), None)
