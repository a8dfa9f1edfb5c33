"""The tokens in Kimi Code's logs. A session has one for its main agent, and one for each other."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from forkmux.agents import Handle
from forkmux.agents.kimi import home, wire
from forkmux.agents.kit import meters, records
from forkmux.agents.metering import Source
from forkmux.model.go_on.spending import Origin, Reply


class Meter(meters.LogMeter):
    def sources(self, known: Mapping[str, Handle]) -> Iterator[Source]:
        return meters.stamped(map(str, self.home.glob("sessions/*/*/agents/*/wire.jsonl")))

    def identify(self, name: str) -> Origin | None:
        path = Path(name)
        if not (handle := home.Sessions(self.agent).identify(path)):
            return None
        (created,) = records.counts(home.Session(path.parents[2]).state(), "createdAt")
        if path.parent.name == "main":
            return Origin(*handle, created / 1000)
        return Origin(path.parent.name, handle.cwd, created / 1000, handle.id)

    def take(self, log: meters.Log, line: bytes) -> None:
        if line.startswith(b'{"type":"usage.record"'):
            record = records.parse(line)
            (moment,), usage = records.counts(record, "time"), wire.usage_of(record)
            log.add(Reply(f"{moment} {usage}", moment / 1000, usage))
