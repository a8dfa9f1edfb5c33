"""One checkpoint. Its fields and their values are a stored format."""

from collections.abc import Mapping
from enum import StrEnum

from forkmux.model import NamedTuple


class Moment(StrEnum):
    START = "start"  # of a turn
    END = "end"
    LOOK = "look"  # a command of ours needed the files as they were then
    ARRIVAL = "arrival"  # we have just written files: by an apply, a sync or a rewind


class Checkpoint(NamedTuple):
    time: float
    moment: str
    top: str  # of the checkout
    tree: str | None = None  # None if it could not be taken
    problem: str | None = None  # why not, as a clause
    head: str | None = None
    skipped: tuple[str, ...] = ()  # files that were there, and that the tree lacks
    written: Mapping[str, float] = {}  # when the files that had just changed were last written
    source: str | None = None  # for an arrival, the checkout that the work came from
    # For a start or an end, in the agent's own terms:
    agent: str | None = None
    conversation: str | None = None
    turn: str | None = None
    transcript: str | None = None
