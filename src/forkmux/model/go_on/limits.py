"""A usage limit that a conversation has met."""

import time
from enum import StrEnum

from forkmux.model import NamedTuple
from forkmux.model.turns import ErrorKind, Turn, TurnError

WAIT = "wait"  # among the entries of `on_limit`
# Seconds for which a limit is taken to last, if nobody has said when it resets.
USUAL_LENGTH = 3600


class Handling(StrEnum):
    """What `on_limit` has done about a limit."""

    ACTING = "acting"  # it is opening another agent
    WAITING = "waiting"  # it will tell the agent to go on, after the reset
    LEFT_TO_AGENT = "left to agent"  # which will go on by itself
    OVER = "over"  # it has acted or stood down, and does nothing more

    @property
    def is_wait(self) -> bool:
        return self in (Handling.WAITING, Handling.LEFT_TO_AGENT)


class Limit(NamedTuple):
    """Times are epoch seconds."""

    id: str  # the conversation's
    account: str
    point: str  # how far the conversation had got. A limit at another point is a new one
    stamp: str  # of the history that it was read from
    since: float
    resets: float | None
    lifted: float | None = None  # when the account was seen to work again
    handling: Handling | None = None

    def stands(self, now: float) -> bool:
        """Whether its account would still refuse, as far as is known."""
        return self.lifted is None and now < (self.resets or self.since + USUAL_LENGTH)

    def warning(self, agent: str) -> str:
        return f"{agent} is at its usage limit. {reset_sentence(self.resets)}".rstrip()


def error_of(turn: Turn) -> TurnError | None:
    """The turn's error, if that is a usage limit."""
    return turn.error if turn.error and turn.error.kind is ErrorKind.USAGE_LIMIT else None


def clock(moment: float, now: float) -> str:
    """A local time, with as much of the date as it takes to tell which day is meant."""
    then = time.localtime(moment)
    if then[:3] == time.localtime(now)[:3]:
        return time.strftime("%H:%M", then)
    return time.strftime("%a %H:%M" if abs(moment - now) < 6 * 86400 else "%b %d %H:%M", then)


def reset_sentence(resets: float | None) -> str:
    """Empty if the time is not known."""
    if resets is None:
        return ""
    now = time.time()
    return f"The limit {'resets' if now < resets else 'was reset'} at {clock(resets, now)}."
