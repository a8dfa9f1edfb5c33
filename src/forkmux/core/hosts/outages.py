"""Waiting only once for a host that is down, in a command that goes through many forks."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from forkmux.model.hosts import Unreachable

_down: ContextVar[dict[str, tuple[str, str]] | None] = ContextVar("down", default=None)


@contextmanager
def remembered() -> Iterator[None]:
    """In this block, a request to a host that has failed to answer fails at once."""
    token = _down.set({})
    try:
        yield
    finally:
        _down.reset(token)


def note(host: str, error: Unreachable) -> None:
    if (down := _down.get()) is not None:
        down[host] = error.cause, error.hint


def require_none(host: str) -> None:
    if (down := _down.get()) and host in down:
        raise Unreachable(*down[host])
