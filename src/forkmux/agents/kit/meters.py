"""The usual meters: one for any history, and the base of one that reads logs of JSON lines."""

import os
import zlib
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any

from forkmux.agents import Agent, Handle, Part
from forkmux.agents.kit import records
from forkmux.agents.metering import Meter, Reading, Source
from forkmux.model import NotFound
from forkmux.model.go_on.spending import Origin, Reply, Standing
from forkmux.model.turns import Turn, Usage

_SAMPLE = 1024  # bytes before a bookmark, which show that the file was only added to


class TurnMeter(Part, Meter):
    """Goes by `Turn.usage`, so it takes each turn for one reply."""

    def __init__(self, agent: Agent) -> None:
        super().__init__(agent)
        self._handles: dict[str, Handle] = {}

    def sources(self, known: Mapping[str, Handle]) -> Iterator[Source]:
        start = f"{self.agent.spec.name}:{self.home}:"
        for handle, _, stamp in self.agent.history.stored(known):
            self._handles[start + handle.id] = handle
            yield start + handle.id, stamp

    def identify(self, name: str) -> Origin:
        return Origin(*self._handles[name])

    def read(self, name: str, origin: Origin, earlier: Reading | None) -> Reading:
        try:
            turns = self.agent.history.turns(self._handles[name])
        except NotFound:
            return Reading([])
        # A copy of a turn may have another id, and has the same times.
        replies = [
            Reply(f"{turn.started or turn.id} {used}", turn.ended or turn.started or 0, used)
            for turn in turns
            for used in _usage_of(turn)
        ]
        if not replies:
            return Reading([])
        return Reading(replies, Standing(replies[-1].time, replies[-1].usage.model))


def _usage_of(turn: Turn) -> tuple[Usage, ...]:
    """A bare sum counts as input of an unnamed model, which has no price."""
    return (Usage(input=turn.tokens),) if turn.tokens and not turn.usage else turn.usage


class Log:
    """One reading of a file, which may go on from an earlier one."""

    def __init__(self, origin: Origin, earlier: Reading | None) -> None:
        self.origin = origin
        self.replies: list[Reply] = []
        self.standing = earlier.standing if earlier else Standing()
        # Whatever else the next reading must know of these lines, as JSON.
        self.notes: dict[str, Any] = dict(earlier.bookmark["notes"]) if earlier else {}

    def add(self, reply: Reply) -> None:
        if reply.usage.total > 0:
            self.replies.append(reply._replace(key=records.whole(reply.key)))
            self.standing = self.standing.after(reply)

    def time_of(self, record: records.Record) -> float:
        return records.seconds(record.get("timestamp")) or self.standing.time


class LogMeter(Part, Meter):
    """For transcripts that only grow, so that each line is read once."""

    @abstractmethod
    def take(self, log: Log, line: bytes) -> None:
        """Note what a line tells. Most are tools' output, so look before parsing one."""

    def read(self, name: str, origin: Origin, earlier: Reading | None) -> Reading:
        with open(name, "rb", buffering=1 << 20) as file:
            offset = earlier.bookmark["offset"] if earlier else 0
            if earlier and _sample(file, offset) != earlier.bookmark["sample"]:
                earlier, offset = None, 0
            file.seek(offset)
            log = Log(origin, earlier)
            while line := file.readline(records.LONGEST):
                self.take(log, line)
                if not line.endswith(b"\n") and len(line) < records.LONGEST:
                    break  # it is being written, so the next reading takes it again
                offset += len(line)
            bookmark = {"offset": offset, "sample": _sample(file, offset), "notes": log.notes}
        return Reading(log.replies, log.standing, bookmark, is_addition=earlier is not None)


def _sample(file: IO[bytes], offset: int) -> list[int]:
    before = os.pread(file.fileno(), min(offset, _SAMPLE), max(offset - _SAMPLE, 0))
    return [os.fstat(file.fileno()).st_ino, zlib.crc32(before)]


def entries(folder: str | Path) -> list[os.DirEntry[str]]:
    """None for a folder that is not there. `Path.glob` would take longer than all the rest."""
    try:
        return list(os.scandir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []


def files_below(folder: str | Path, endings: tuple[str, ...]) -> Iterator[str]:
    for entry in entries(folder):
        if entry.name.endswith(endings):
            yield entry.path
        elif entry.is_dir(follow_symlinks=False):
            yield from files_below(entry.path, endings)


def stamped(paths: Iterable[str]) -> Iterator[Source]:
    for path in paths:
        try:
            status = os.stat(path)
        except FileNotFoundError:
            continue  # cleaned out meanwhile
        yield path, f"{status.st_mtime_ns}:{status.st_size}"
