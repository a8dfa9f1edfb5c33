"""The result of one check."""

from collections.abc import Callable
from enum import StrEnum

from forkmux.model import NamedTuple


class Level(StrEnum):
    OK = "ok"
    FIXED = "fixed"
    WARNING = "warning"  # something will be missing
    FAULT = "fault"  # something will fail


class Finding(NamedTuple):
    level: Level
    text: str
    hint: str = ""
    repair: Callable[[], str] | None = None  # safe to run unasked; returns what it did
