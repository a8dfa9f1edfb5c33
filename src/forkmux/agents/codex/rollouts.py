"""Codex's store. It calls a conversation a thread, and its transcript a rollout.

A rollout may go on from a point in another one, its base. A rewind keeps the thread's id and
starts such a file, and so does a fork made by Codex itself.
"""

import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path

from forkmux.agents.kit import records
from forkmux.model import ForkmuxError, NamedTuple, UnknownForm
from forkmux.system import files, programs

SELFTEST = "Run `forkmux doctor --selftest` to check this version of Codex."
HEAD = 400  # bytes of a line that hold its types and ids
_NAME = re.compile(r"rollout-.{19}-([0-9a-f-]{36})(?:_([0-9a-f-]{36}))?\.jsonl(?:\.zst)?")
_KIND = re.compile(
    rb'\{"timestamp":"[^"]*",(?:"ordinal":\d+,)?"type":"(\w+)","payload":\{'
    rb'(?:"type":"(\w+)"(?:,"thread_id":"[^"]*","turn_id":"[^"]*","item":\{"type":"(\w+)")?)?'
)
_WRAPPERS = ("event_msg", "response_item", "item_completed")


class Part(NamedTuple):
    path: Path
    end: int | None  # the offset at which a later rollout takes over


class Rollouts:
    def __init__(self, home: Path) -> None:
        self.home = home

    def paths(self) -> Iterator[str]:
        for top in ("sessions", "archived_sessions"):
            for folder, _, names in os.walk(self.home / top):
                yield from (f"{folder}/{name}" for name in names if name.startswith("rollout-"))

    def threads(self, only: str = "") -> dict[str, Path]:
        """Each thread's live rollout. The ids of later rewinds sort later."""
        named = ((_NAME.fullmatch(os.path.basename(p)), p) for p in self.paths() if only in p)
        found = sorted((name[2] or "", name[1], path) for name, path in named if name)
        return {thread: Path(path) for _, thread, path in found}

    def live(self, thread: str) -> Path | None:
        return self.threads(thread).get(thread)

    def parts(self, path: Path) -> list[Part]:
        """The files that hold a rollout's history, oldest first."""
        parts = [Part(path, None)]
        while base := meta(parts[0].path).get("history_base"):
            if not isinstance(base, dict) or not isinstance(
                base.get("end_byte_offset"), int | None
            ):
                raise UnknownForm(str(path), "it does not say where in another rollout it begins")
            found = self._base(str(base.get("thread_id")), path.parent)
            if not found or found in (part.path for part in parts):
                raise ForkmuxError(
                    f"{path} goes on from Codex's rollout {base.get('thread_id')}, which is gone.",
                    f"Put that file back under {self.home / 'sessions'}.",
                )
            parts.insert(0, Part(found, base.get("end_byte_offset")))
        return parts

    def history(self, path: Path) -> Iterator[bytes]:
        if not meta(path) and _first_line(path).endswith(b"\n"):
            raise UnknownForm(str(path), "it does not start as Codex's rollouts do")
        each = (lines(file) if end is None else _up_to(end, file) for file, end in self.parts(path))
        return itertools.chain.from_iterable(each)

    def export(self, path: Path, folder: Path) -> None:
        """Byte for byte and under the same names, as Codex's databases hold offsets and paths."""
        copies = {folder / p.path.relative_to(self.home): p.path for p in self.parts(path)}
        for copy, original in copies.items():
            files.copy(original, copy)
        for stale in {Path(old) for old in Rollouts(folder).paths()} - copies.keys():
            stale.unlink()

    def restore(self, folder: Path) -> None:
        present = {os.path.basename(path).removesuffix(".zst") for path in self.paths()}
        for copy in map(Path, Rollouts(folder).paths()):
            if copy.name.removesuffix(".zst") not in present:
                files.copy(copy, self.home / copy.relative_to(folder))

    def _base(self, rollout: str, beside: Path) -> Path | None:
        endings = (f"{rollout}.jsonl", f"{rollout}.jsonl.zst")
        near = (str(path) for path in beside.iterdir())
        found = (p for paths in (near, self.paths()) for p in paths if p.endswith(endings))
        return next(map(Path, found), None)


def thread_of(path: str) -> str | None:
    name = _NAME.fullmatch(os.path.basename(path))
    return name[1] if name else None


def lines(path: Path) -> Iterator[bytes]:
    return _unpacked(path) if path.suffix == ".zst" else records.lines(path)


def _unpacked(path: Path) -> Iterator[bytes]:
    """Codex can be told to compress old rollouts, and Python reads that only from 3.14."""
    with programs.converse(["zstd", "-dcq", "--", str(path)]) as (_, unpacked), unpacked:
        yield from records.lines_in(unpacked, path)


def meta(path: Path) -> records.Record:
    """The first record, which describes the thread. Empty if this is no rollout."""
    first = records.parse(_first_line(path))
    if is_bare_header(first):
        return first
    return payload(first) if first.get("type") == "session_meta" else {}


def is_bare_header(record: records.Record) -> bool:
    """The oldest rollouts start with this, and go on with the model's items, unwrapped."""
    keys = record.keys()
    return {"id", "timestamp", "instructions"} <= keys and not {"type", "cwd"} & keys


def _first_line(path: Path) -> bytes:
    return next((line for line in lines(path) if line.strip()), b"")


def is_subagent(described: records.Record) -> bool:
    return isinstance(described.get("source"), dict) and "subagent" in described["source"]


def payload(record: records.Record) -> records.Record:
    found = record.get("payload")
    return found if isinstance(found, dict) else {}


def kind(line: bytes) -> str:
    """A record's innermost type. As Codex writes it, that shows before any tool output."""
    found = _KIND.match(line)
    if found and (name := (found[3] or found[2] or found[1]).decode()) not in _WRAPPERS:
        return name
    record = records.parse(line)
    for inner in (record, payload(record), payload(record).get("item")):
        if isinstance(inner, dict) and inner.get("type") not in _WRAPPERS:
            return str(inner.get("type"))
    return ""


def last(path: Path, *kinds: str) -> records.Record:
    """The payload of a file's last record of one of these kinds, with its `type` filled in."""
    is_packed = path.suffix == ".zst"
    for line in reversed(list(lines(path))) if is_packed else records.lines_from_end(path, b"{"):
        if (name := kind(line)) in kinds and (found := payload(records.parse(line))):
            return {**found, "type": name}
    return {}


def state(path: Path) -> records.Record:
    """A thread's folder, model and permissions, as last recorded."""
    found = last(path, "thread_settings_applied", "turn_context")
    return records.inside(found, "thread_settings") or found


def last_task(path: Path) -> records.Record:
    return last(path, "task_started", "task_complete", "turn_aborted")


def _up_to(end: int, path: Path) -> Iterator[bytes]:
    for line in lines(path):
        if end <= 0:
            return
        end -= len(line)
        yield line
