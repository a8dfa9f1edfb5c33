"""The part of an adapter that reads what a conversation has spent. `kit.meters` has the usual."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Protocol

from forkmux.agents.base import Handle
from forkmux.model import NamedTuple
from forkmux.model.go_on.spending import Origin, Reply, Standing

# A transcript's name, which no other has, and a stamp that changes whenever it does.
Source = tuple[str, str]


class Reading(NamedTuple):
    replies: list[Reply]
    standing: Standing = Standing()
    bookmark: Mapping[str, Any] = {}  # what the meter needs to go on from here, as JSON
    is_addition: bool = False  # the replies are only those since the earlier reading


class Meter(Protocol):
    """It reports all that a transcript holds. The core works out which conversation paid."""

    @abstractmethod
    def sources(self, known: Mapping[str, Handle]) -> Iterator[Source]:
        """Every transcript, subagents' included. `known` is an earlier listing, by stamp."""

    def saved(self, handle: Handle, folder: Path) -> Iterator[Source]:
        """The transcripts in a conversation's export."""
        return iter(())

    @abstractmethod
    def identify(self, name: str) -> Origin | None:
        """For one of `sources`. None if it holds no conversation yet."""

    @abstractmethod
    def read(self, name: str, origin: Origin, earlier: Reading | None) -> Reading:
        """Replies that were taken back count too. `earlier` comes without its replies."""
