"""Where Claude Code keeps conversations: projects/SLUG/ID.jsonl, and folders named after the id."""

import os
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path

from forkmux.agents.base import Handle, Stored
from forkmux.agents.kit import listing, records
from forkmux.agents.kit.records import Record
from forkmux.model.errors import NotFound
from forkmux.system import files

_LONGEST_SLUG = 200
_OWN_FOLDERS = ("file-history", "session-env", "tasks")
_EXPORT = "transcript.jsonl"


class Store:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.plans = home / "plans"

    def place_for(self, handle: Handle) -> Path:
        return self.home / "projects" / slug(handle.cwd) / f"{handle.id}.jsonl"

    def locate(self, handle: Handle) -> Path | None:
        """A conversation that changed folder stays in its first one, so look in all of them."""
        if not re.fullmatch(r"[\w-]{1,100}", handle.id):
            return None
        if (expected := self.place_for(handle)).is_file():
            return expected
        found = (self.home / "projects").glob(f"*/{handle.id}.jsonl")
        return max(found, key=os.path.getmtime, default=None)

    def require(self, handle: Handle) -> Path:
        if path := self.locate(handle):
            return path
        raise no_history(handle)

    def with_history(self, handle: Handle) -> Path:
        """The transcript, if it holds a chain of records as we know them."""
        path = self.require(handle)
        if last_record(path, b'"parentUuid"'):
            return path
        if last_record(path, b'"role"') or last_record(path, b'"user"'):
            from forkmux.agents.kit.forms import UnknownForm

            raise UnknownForm(str(path), "its messages are not chained as Claude Code's are")
        raise no_history(handle)

    def find(self, agent_id: str) -> Handle | None:
        path = self.locate(Handle(agent_id, "/"))
        return _handle_of(path) if path else None

    def stored(self, known: Mapping[str, Handle]) -> Iterator[Stored]:
        return listing.stored_in((self.home / "projects").glob("*/*.jsonl"), _handle_of, known)

    def export(self, handle: Handle, folder: Path) -> None:
        path = self.require(handle)
        for name, own in self._folders(path).items():
            _copy(own, folder / name)
        for plan in self._own_plans(handle):
            _copy(plan, folder / "plans" / plan.name)
        _copy(path, folder / _EXPORT)

    def restore(self, handle: Handle, folder: Path) -> None:
        if not (folder / _EXPORT).is_file():
            raise no_history(handle)
        path = self.locate(handle) or self.place_for(handle)
        for name, own in self._folders(path).items():
            _copy(folder / name, own)
        for plan in (folder / "plans").glob("*.md"):
            if not (self.plans / plan.name).exists():
                _copy(plan, self.plans / plan.name)
        _copy(folder / _EXPORT, path)

    def delete(self, handle: Handle) -> None:
        while path := self.locate(handle):
            for own in self._folders(path).values():
                files.remove(own)
            for plan in self._own_plans(handle):
                plan.unlink()
            path.unlink()

    def _own_plans(self, handle: Handle) -> list[Path]:
        """Those that we named for a fork. Any other plan may be shared with its parent."""
        return list(self.plans.glob(f"{own_slug('*', handle.id)}.md"))

    def _folders(self, transcript: Path) -> dict[str, Path]:
        """Subagents' transcripts and long tool output, checkpoints, variables and tasks."""
        elsewhere = {name: self.home / name / transcript.stem for name in _OWN_FOLDERS}
        return {"beside": transcript.with_suffix(""), **elsewhere}


def no_history(handle: Handle) -> NotFound:
    return NotFound(
        f"Claude Code has no history for the conversation {handle.id}.",
        "It saves one from the first message on. To start without history, use --no-fork.",
    )


def own_slug(inherited: str, fork_id: str) -> str:
    """The name of a fork's plan. It must not start with the parent's, which could then write it."""
    return f"fork-{fork_id[:8]}-{re.sub(r'^fork-[0-9a-f]{8}-', '', inherited)}"


def slug(cwd: str) -> str:
    """Claude Code's name for a folder. It counts in UTF-16 units, as JavaScript does."""
    units = memoryview(os.path.realpath(cwd).encode("utf-16-le", "replace")).cast("H")
    name = re.sub(r"[^A-Za-z0-9]", "-", "".join(map(chr, units)))
    if len(name) <= _LONGEST_SLUG:
        return name
    number, digits = 0, ""
    for unit in units:
        number = (number * 31 + unit) % 2**32
    number = min(number, 2**32 - number)
    while number:
        number, digit = divmod(number, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return f"{name[:_LONGEST_SLUG]}-{digits}"


def last_record(path: Path, mark: bytes) -> Record:
    """The last whole record that holds `mark`, found from the end."""
    return next(records_from_end(path, mark), {})


def records_from_end(path: Path, mark: bytes, size: int | None = None) -> Iterator[Record]:
    """The records that hold `mark`, last first, within the first `size` bytes."""
    import mmap

    if not path.stat().st_size:
        return
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        size = end = len(data) if size is None else size
        while end > 0 and (found := data.rfind(mark, 0, end)) >= 0:
            end, after = data.rfind(b"\n", 0, found), data.find(b"\n", found, size)
            if record := records.parse(data[end + 1 : size if after < 0 else after]):
                yield record


def _handle_of(path: Path) -> Handle | None:
    chained = (line for line in records.lines(path) if b'"parentUuid"' in line)
    for record in map(records.parse, islice(chained, 20)):
        if isinstance(record.get("cwd"), str) and not record.get("isSidechain"):
            latest = last_record(path, b'"cwd":"').get("cwd")
            # A fork into another folder begins with its parent's records.
            moved = isinstance(latest, str) and slug(latest) == path.parent.name
            return Handle(path.stem, str(latest) if moved else record["cwd"])
    return None


def _copy(source: Path, target: Path) -> None:
    """Bring a copy up to date. It is dated now, since Claude Code cleans out files by their age."""
    if source.is_dir() and not source.is_symlink():
        for inner in source.iterdir():
            _copy(inner, target / inner.name)
    elif source.is_file() and not _is_current(source, target):
        files.copy(source, target)


def _is_current(source: Path, target: Path) -> bool:
    if not target.exists():
        return False
    original, copy = source.stat(), target.stat()
    return original.st_size == copy.st_size and original.st_mtime_ns < copy.st_mtime_ns
