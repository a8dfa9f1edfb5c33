"""One forkmux at a time changes a repository's worktrees, refs and files."""

import os
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from forkmux.core.app import App

_held: set[tuple[int, str]] = set()


@contextmanager
def repository_lock(app: App, common: str | Path, *, wait: bool = True) -> Iterator[bool]:
    """A thread may take it again, as it does when it rolls back its own steps."""
    name = f"repository-{zlib.crc32(os.fsencode(common)):08x}"
    holder = threading.get_ident(), name
    if holder in _held:
        yield True
        return
    with app.lock(name, wait=wait) as is_ours:
        if is_ours:
            _held.add(holder)
        try:
            yield is_ours
        finally:
            _held.discard(holder)
