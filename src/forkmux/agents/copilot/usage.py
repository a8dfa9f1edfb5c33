"""The tokens in Copilot CLI's sessions. A subagent's replies are in its session's file."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from forkmux.agents import Handle
from forkmux.agents.copilot import events
from forkmux.agents.copilot.sessions import Sessions
from forkmux.agents.kit import meters, records
from forkmux.agents.metering import Source
from forkmux.model.go_on.spending import Origin, Reply

_PAID = ("session.usage_record", "session.compaction_complete")


class Meter(meters.LogMeter):
    def sources(self, known: Mapping[str, Handle]) -> Iterator[Source]:
        return meters.stamped(map(str, Sessions(self.agent).transcripts()))

    def saved(self, handle: Handle, folder: Path) -> Iterator[Source]:
        return meters.stamped([str(folder / Sessions.export_name)])

    def identify(self, name: str) -> Origin | None:
        start = events.header(Path(name))
        cwd = records.string(records.inside(start, "context").get("cwd"))
        session = records.name(start.get("sessionId"))
        began = records.seconds(start.get("startTime")) or 0
        return Origin(session, cwd, began) if session else None

    def take(self, log: meters.Log, line: bytes) -> None:
        event = records.parse(line) if b'"outputTokens"' in line else {}
        if event.get("type") not in _PAID:
            return
        data, usage, before = records.inside(event, "data"), events.usage_in(event), log.standing
        log.add(Reply(f"{event.get('timestamp')} {usage}", log.time_of(event), usage))
        left, window = records.counts(
            data | records.inside(data, "usage"), "postCompactionTokens", "maxPromptTokens"
        )
        if event.get("agentId"):  # which has a context of its own
            log.standing = before
        else:
            context = left or log.standing.context
            log.standing = log.standing._replace(context=context, window=window or before.window)
