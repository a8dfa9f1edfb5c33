"""The tokens in Pi's sessions. An entry keeps its id and its time in every copy."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from forkmux.agents import Handle
from forkmux.agents.kit import meters, records
from forkmux.agents.metering import Source
from forkmux.agents.pi import transcript
from forkmux.agents.pi.store import Store
from forkmux.model.go_on.spending import Origin, Reply


class Meter(meters.LogMeter):
    def sources(self, known: Mapping[str, Handle]) -> Iterator[Source]:
        return meters.stamped(map(str, Store(self.agent).transcripts()))

    def saved(self, handle: Handle, folder: Path) -> Iterator[Source]:
        return meters.stamped([str(folder / Store.export_name)])

    def identify(self, name: str) -> Origin | None:
        handle = Store(self.agent).identify(Path(name))
        made = records.seconds(transcript.header(Path(name)).get("timestamp"))
        return Origin(*handle, made or 0) if handle else None

    def take(self, log: meters.Log, line: bytes) -> None:
        if b'"usage"' not in line:
            return
        entry, before = records.parse(line), log.standing
        usage, holder = transcript.usage_of(entry), records.inside(entry, "message") or entry
        if is_reply := transcript.role_of(entry) == "assistant":
            log.notes["vendor"] = holder.get("provider")
        # A summary names no model, and is written by the conversation's.
        usage = usage._replace(model=usage.model or before.model)
        vendor = records.string(holder.get("provider") or log.notes.get("vendor")) or None
        key = f"{entry.get('id')} {entry.get('timestamp')}"
        log.add(Reply(key, log.time_of(entry), usage, vendor))
        if not is_reply:  # so its tokens are not what the context window holds
            is_compacted = entry.get("type") == "compaction"
            log.standing = before._replace(context=None) if is_compacted else before
