"""The tokens in Gemini CLI's transcripts. A subagent's is in chats/ID/, under its parent's id."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path

from forkmux.agents import Handle
from forkmux.agents.gemini import store, trust
from forkmux.agents.kit import meters, records
from forkmux.agents.kit.records import inside, objects, string
from forkmux.agents.metering import Reading, Source
from forkmux.model.go_on.spending import Origin, Reply


class Meter(meters.LogMeter):
    def sources(self, known: Mapping[str, Handle]) -> Iterator[Source]:
        for project in meters.entries(self.home / "tmp"):
            yield from meters.stamped(meters.files_below(f"{project.path}/chats", (".jsonl",)))

    def saved(self, handle: Handle, folder: Path) -> Iterator[Source]:
        return meters.stamped([str(folder / store.Store.export_name)])

    def identify(self, name: str) -> Origin | None:
        header = store.header(path := Path(name))
        if path.parent.name != "chats":
            return Origin(string(header.get("sessionId")) or path.stem, "", 0, path.parent.name)
        handle = store.Store(self.agent).identify(path)
        return handle and Origin(*handle, records.seconds(header.get("startTime")) or 0)

    def read(self, name: str, origin: Origin, earlier: Reading | None) -> Reading:
        reading = super().read(name, origin, earlier)
        return reading._replace(standing=reading.standing._replace(on_subscription=self._has_login))

    def take(self, log: meters.Log, line: bytes) -> None:
        from forkmux.agents.gemini.messages import usage_of  # a listing does without the reader

        if line.startswith((b'{"$rewindTo"', b'{"$patch":{"removeIds"')):
            log.standing = log.standing._replace(context=None)  # until the next reply tells
        elif b'"tokens"' in line:
            record = records.parse(line)
            for message in [record, *objects((inside(record, "$set") or record).get("messages"))]:
                log.add(Reply(str(message.get("id")), log.time_of(message), usage_of(message)))

    @cached_property
    def _has_login(self) -> bool:
        """A transcript does not say, so this goes by the settings as they are now."""
        return trust.has_google_login(trust.settings_in(self.home / "settings.json"))
