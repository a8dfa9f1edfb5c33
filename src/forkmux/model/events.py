"""What a workflow tells its caller while it works. The result is returned, and is no event."""

from enum import StrEnum
from typing import NamedTuple


class EventKind(StrEnum):
    PROGRESS = "progress"  # of no interest once the work has ended
    NOTICE = "notice"
    WARNING = "warning"  # something is not as the user would expect, and the work goes on


class Event(NamedTuple):
    kind: EventKind
    text: str

    def __str__(self) -> str:
        return f"Warning: {self.text}" if self.kind is EventKind.WARNING else self.text
