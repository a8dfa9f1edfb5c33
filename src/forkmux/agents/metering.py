"""The part of an adapter that reads what a conversation has spent."""

from typing import Protocol


class Meter(Protocol):
    pass
