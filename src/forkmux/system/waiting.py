"""Waiting on a condition that has no event, or for input."""

import selectors
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def until(
    check: Callable[[], T | None], timeout: float | None, first: float = 0.01, slowest: float = 0.2
) -> T | None:
    """The first true value that `check` returns, or None after `timeout` seconds."""
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    pause = first
    while not (value := check()):
        left = deadline - time.monotonic()
        if left <= 0:
            return None
        time.sleep(min(pause, left))
        pause = min(pause * 1.4, slowest)
    return value


def for_input(descriptor: int, timeout: float) -> bool:
    # `select` refuses a descriptor past 1023, which a user of the API may have, and epoll a file.
    with selectors.PollSelector() as selector:
        selector.register(descriptor, selectors.EVENT_READ)
        return bool(selector.select(timeout))
