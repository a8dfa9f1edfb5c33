"""How a fork on a host stands."""

from enum import StrEnum

from forkmux.model import NamedTuple
from forkmux.model.attention import Attention
from forkmux.model.conversation import Status


class Presence(StrEnum):
    THERE = "there"
    BEING_MADE = "being made"
    GONE = "gone"  # it was deleted there, or never made


class Report(NamedTuple):
    """The host's own words. They are shown, and never used as a path or an id on this machine."""

    id: str
    presence: Presence
    status: Status = Status.CLOSED
    is_open: bool = False
    is_mid_turn: bool = False  # also if a message is about to start one
    agent_id: str | None = None
    cwd: str = ""
    worktree: str = ""
    branch: str = ""
    port: int | None = None
    task: str | None = None
    attention: Attention | None = None  # whether or not the user has seen it
    last_active: float | None = None
    undelivered: int = 0  # messages
    made: float = 0  # when the host began to look, by its own clock


class Remote(NamedTuple):
    """What this machine knows of it."""

    report: Report | None  # None until the host has said that it has the fork
    seen: float | None  # when that was, by this machine's clock
    is_current: bool
