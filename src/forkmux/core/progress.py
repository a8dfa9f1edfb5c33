"""Telling the user about a step only if it turns out to be slow."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from forkmux.core.app import App

_NOTICED = 0.7  # seconds
_AGAIN = 5


@contextmanager
def progress(app: App, doing: str) -> Iterator[None]:
    done, started = threading.Event(), time.monotonic()

    def tell() -> None:
        if not done.wait(_NOTICED):
            app.progress(f"{doing}…")
        while not done.wait(_AGAIN):
            app.progress(f"{doing}… {time.monotonic() - started:.0f} s")

    threading.Thread(target=tell, daemon=True).start()
    try:
        yield
    finally:
        done.set()
