"""The tokens in Claude Code's transcripts.

Beside ID.jsonl, the folder ID/subagents has a file for each subagent, and one for the calls that
Claude Code makes by itself, such as for a compaction.
"""

from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path

from forkmux.agents import Handle
from forkmux.agents.claude.store import Store
from forkmux.agents.kit import meters, records
from forkmux.agents.kit.records import Record, counts, inside, string
from forkmux.agents.metering import Reading, Source
from forkmux.model.conversation import Settings
from forkmux.model.go_on.spending import Origin, Reply

_ENDINGS = (".jsonl", ".jsonl.record")
_TELLING = (b'"usage"', b'"api-request-route"', b'"compact_boundary"', b'"model_call"')
_RESULT = b'"message":{"role":"user","content":[{"tool_use_id"'
_HEAD = 300  # bytes of a line that show what it is
# Where a request went, by the name that the price list has for that.
_VENDORS = {"bedrock": "aws", "vertex": "google", "customEndpoint": "custom"}


class Meter(meters.LogMeter):
    def sources(self, known: Mapping[str, Handle]) -> Iterator[Source]:
        return meters.stamped(self._paths())

    def _paths(self) -> Iterator[str]:
        for project in meters.entries(self.home / "projects"):
            for entry in meters.entries(project.path):
                if entry.name.endswith(".jsonl"):
                    yield entry.path
                elif entry.is_dir():
                    yield from meters.files_below(f"{entry.path}/subagents", _ENDINGS)

    def saved(self, handle: Handle, folder: Path) -> Iterator[Source]:
        subagents = meters.files_below(folder / "beside/subagents", _ENDINGS)
        return meters.stamped([str(folder / Store.export_name), *subagents])

    def identify(self, name: str) -> Origin | None:
        path = Path(name)
        is_in_project = path.parents[1] == self.home / "projects"
        if is_in_project and (handle := Store(self.agent).identify(path)):
            return Origin(*handle)
        # `/branch` copies the subagents' files, which go on naming the conversation that paid.
        for record in map(records.parse, islice(records.lines(path), 20)):
            if record.get("isSidechain") and (session := string(record.get("sessionId"))):
                return Origin(path.stem, string(record.get("cwd")), part_of=session)
        return None

    def read(self, name: str, origin: Origin, earlier: Reading | None) -> Reading:
        reading = super().read(name, origin, earlier)
        window = self.agent.backend.context_window(Settings(), origin.cwd)
        return reading._replace(standing=reading.standing._replace(window=window))

    def take(self, log: meters.Log, line: bytes) -> None:
        if line.find(_RESULT, 0, _HEAD) > 0 or not any(mark in line for mark in _TELLING):
            return
        record = records.parse(line)
        if record.get("type") == "assistant":
            _answer(log, record)
        elif record.get("type") == "api-request-route":
            log.notes["vendor"] = _VENDORS.get(str(record.get("provider")))
            is_login = record.get("credential") == "login"
            log.standing = log.standing._replace(on_subscription=is_login)
        elif record.get("subtype") == "compact_boundary" and not record.get("isSidechain"):
            (left,) = counts(inside(record, "compactMetadata"), "postTokens")
            log.standing = log.standing._replace(context=left or None)
        elif (call := inside(record, "attachment")).get("type") == "model_call":
            _own_call(log, record, call)


def _answer(log: meters.Log, record: Record) -> None:
    message = inside(record, "message")
    request = record.get("requestId") or record.get("requestRef")
    key = f"{message.get('id') or record.get('uuid')} {request}"
    reply = _reply(log, record, key, message.get("model"), inside(message, "usage"))
    if reply.usage.total <= 0:
        return
    # Claude Code's own forks say where a reply was copied from.
    source = record.get("requestSessionId") or inside(record, "forkedFrom").get("sessionId")
    if record.get("isSidechain") or (source or record.get("sessionId")) in (None, log.origin.id):
        log.replies.append(reply)
    if not record.get("isSidechain"):
        log.standing = log.standing.after(reply)


def _own_call(log: meters.Log, record: Record, call: Record) -> None:
    """One record tells what was sent, and a later one what came."""
    sent = f"model for {call.get('source')}"
    if "sent" in call:
        log.notes[sent] = inside(call, "sent").get("model")
    elif used := inside(inside(call, "came"), "usage"):
        log.replies.append(_reply(log, record, str(record.get("uuid")), log.notes.get(sent), used))


def _reply(log: meters.Log, record: Record, key: str, model: object, used: Record) -> Reply:
    from forkmux.agents.claude.transcript import usage_of  # a listing does without the reader

    (for_an_hour,) = counts(inside(used, "cache_creation"), "ephemeral_1h_input_tokens")
    (searches,) = counts(inside(used, "server_tool_use"), "web_search_requests")
    variant = ("speed", "fast") if used.get("speed") == "fast" else None
    key, usage, vendor = records.whole(key), usage_of(model, used), log.notes.get("vendor")
    return Reply(key, log.time_of(record), usage, vendor, for_an_hour, searches, variant)
