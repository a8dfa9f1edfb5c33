"""Why a conversation needs the user. The fields are JSON keys, and part of the API."""

from enum import StrEnum

from forkmux.model import NamedTuple


class Reason(StrEnum):
    """The most urgent comes first."""

    WAITING = "waiting"
    FAILED = "failed"
    LIMITED = "limited"
    CONFLICT = "conflict"
    DONE = "done"


class Attention(NamedTuple):
    reason: Reason
    since: float  # epoch seconds
    detail: str  # what is being asked, what went wrong, or the first line of the answer
    resets: float | None = None  # when a usage limit ends, if that is known

    @property
    def urgency(self) -> tuple[int, float]:
        """A sort key. Among equals, the one that has waited longest comes first."""
        return list(Reason).index(self.reason), self.since
