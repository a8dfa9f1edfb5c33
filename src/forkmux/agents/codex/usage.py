"""The tokens in Codex's rollouts.

Each file is read by itself, without its base. So the turns that a rewind left behind count, and
those that Codex's own fork points to do not count again.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from forkmux.agents import Handle
from forkmux.agents.codex import rollouts
from forkmux.agents.kit import meters, records
from forkmux.agents.kit.records import Record, counts, inside, string
from forkmux.agents.metering import Reading, Source
from forkmux.model import ForkmuxError
from forkmux.model.go_on.spending import Origin, Quota, Reply

_MOST_USED = 10_000  # percent, as an allowance can be overdrawn
_TELLING = (
    *("session_meta", "turn_context", "thread_settings_applied"),
    *("token_usage_record", "token_count"),
)


class Meter(meters.LogMeter):
    def sources(self, known: Mapping[str, Handle]) -> Iterator[Source]:
        return meters.stamped(rollouts.Rollouts(self.home).paths())

    def saved(self, handle: Handle, folder: Path) -> Iterator[Source]:
        paths = rollouts.Rollouts(folder).paths()
        return meters.stamped(path for path in paths if rollouts.thread_of(path) == handle.id)

    def identify(self, name: str) -> Origin | None:
        described = rollouts.meta(Path(name))
        if not (thread := rollouts.thread_of(name)) or "cwd" not in described:
            return None
        parent = None
        if rollouts.is_subagent(described):
            spawn = inside(inside(described["source"], "subagent"), "thread_spawn")
            named = (described.get("parent_thread_id"), spawn.get("parent_thread_id"))
            others = (string(one) for one in (*named, described.get("session_id")) if one)
            parent = next((one for one in others if one != thread), None)
        began = records.seconds(described.get("timestamp")) or 0
        return Origin(thread, string(described["cwd"]), began, parent)

    def read(self, name: str, origin: Origin, earlier: Reading | None) -> Reading:
        if not name.endswith(".zst"):
            return super().read(name, origin, earlier)
        log = meters.Log(origin, None)
        for line in rollouts.lines(Path(name)):
            self.take(log, line)
        return Reading(log.replies, log.standing)

    def take(self, log: meters.Log, line: bytes) -> None:
        if (kind := rollouts.kind(line)) not in _TELLING:
            return
        record, notes = records.parse(line), log.notes
        told = rollouts.payload(record)
        if kind == "session_meta":
            # An older Codex copies the source's whole file into a fork, with new dates.
            notes["first thread"] = told.get("id")
            notes["has base"] = "history_base" in told
            notes.setdefault("vendor", self._vendor(string(told.get("model_provider"))))
        elif kind == "token_usage_record":
            notes["has records"] = True
            key = str(told.get("response_id") or record.get("timestamp"))
            log.add(_reply(log, record, key, inside(told, "usage")))
        elif kind == "token_count":
            _count(log, record, inside(told, "info"))
            _quotas(log, record, inside(told, "rate_limits"))
        else:
            settings = inside(told, "thread_settings") or told
            notes |= {key: settings[key] for key in ("model", "service_tier") if key in settings}

    def _vendor(self, provider: str) -> str | None:
        if provider in ("", "openai"):
            return None
        # The user chose its name, so its address says more. That can hold a key.
        url = string(inside(self._providers, provider).get("base_url"))
        return url if url and not {"@", "?"} & set(url) else provider

    @cached_property
    def _providers(self) -> Record:
        with suppress(OSError, ForkmuxError):
            return inside(records.load_toml(self.home / "config.toml"), "model_providers")
        return {}


def _count(log: meters.Log, record: Record, info: Record) -> None:
    """An older Codex has only these. It repeats one whenever something else is to be told."""
    (so_far,) = counts(total := inside(info, "total_token_usage"), "total_tokens")
    if not so_far:
        return
    notes, last = log.notes, inside(info, "last_token_usage")
    before, notes["so far"] = notes.get("so far"), so_far
    is_from_base = before is None and notes.get("has base")
    if so_far != before and not is_from_base and not notes.get("has records"):
        log.add(_reply(log, record, f"{notes.get('first thread')} {total}", last))
    (context,), (window,) = counts(last, "total_tokens"), counts(info, "model_context_window")
    now = log.standing._replace(time=log.time_of(record))
    log.standing = now._replace(context=context or None, window=window or None)


def _quotas(log: meters.Log, record: Record, limits: Record) -> None:
    # A single model may have an allowance of its own, under another id.
    if limits.get("limit_id") not in (None, "codex"):
        return
    quotas = []
    for window in (inside(limits, "primary"), inside(limits, "secondary")):
        if type(used := window.get("used_percent", "")) in (int, float) and 0 <= used < _MOST_USED:
            (minutes,), resets = counts(window, "window_minutes"), window.get("resets_at")
            quotas.append(Quota(used, minutes or None, records.epoch(resets), log.time_of(record)))
    if quotas:
        log.standing = log.standing._replace(on_subscription=True, quotas=tuple(quotas))


def _reply(log: meters.Log, record: Record, key: str, used: Record) -> Reply:
    from forkmux.agents.codex import transcript  # a listing does without the reader

    model = string(rollouts.payload(record).get("model") or log.notes.get("model")) or None
    usage = transcript.usage_of(model, counts(used, *transcript.TOKENS))
    tier = string(log.notes.get("service_tier"))
    variant = ("service_tier", tier) if tier else None
    return Reply(key, log.time_of(record), usage, log.notes.get("vendor"), variant=variant)
