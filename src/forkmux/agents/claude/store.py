"""Where Claude Code keeps conversations: projects/SLUG/ID.jsonl, and folders named after the id."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from forkmux.agents import Handle
from forkmux.agents.claude.words import blocks
from forkmux.agents.kit import plans, records, stores
from forkmux.model import UnknownForm
from forkmux.model.turns import Turn

_LONGEST_SLUG = 200
_OWN_FOLDERS = ("file-history", "session-env", "tasks")


class Store(stores.FileStore):
    @property
    def plans(self) -> Path:
        return self.home / "plans"

    def transcripts(self) -> Iterable[Path]:
        return self.home.glob("projects/*/*.jsonl")

    def identify(self, path: Path) -> Handle | None:
        chained = (line for line in records.lines(path) if b'"parentUuid"' in line)
        for record in map(records.parse, islice(chained, 20)):
            if records.name(record.get("cwd")) and not record.get("isSidechain"):
                latest = records.name(records.last(path, b'"cwd":"').get("cwd"))
                # A fork into another folder begins with its parent's records.
                moved = latest and slug(latest) == path.parent.name
                return Handle(path.stem, latest if moved else record["cwd"])
        return None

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

    def with_history(self, handle: Handle) -> Path:
        """The transcript, if it holds a chain of records as we know them."""
        path = self.require(handle)
        if records.last(path, b'"parentUuid"'):
            return path
        if records.last(path, b'"role"') or records.last(path, b'"user"'):
            raise UnknownForm(str(path), "its messages are not chained as Claude Code's are")
        raise stores.no_history(self.agent.spec, handle.id)

    def turns(self, handle: Handle) -> list[Turn]:
        return self.read_file(self.with_history(handle)) or []

    def read_file(self, path: Path) -> list[Turn] | None:
        from forkmux.agents.claude.transcript import History

        history = History(path)
        return history.turns() if history.recognised else None

    def has_saved_call(self, handle: Handle) -> bool:
        """Claude Code writes its records up to 100 ms late, and runs the tool meanwhile."""
        path = self.locate(handle)
        _, pending = loose_ends(records.from_end(path, b'"parentUuid"') if path else iter(()))
        return bool(pending)

    def belongings(self, transcript: Path, agent_id: str) -> dict[str, Path]:
        """Subagents' transcripts and long tool output, checkpoints, variables and tasks."""
        elsewhere = {name: self.home / name / agent_id for name in _OWN_FOLDERS}
        return {"beside": transcript.with_suffix(""), **elsewhere}

    def export(self, handle: Handle, folder: Path) -> None:
        super().export(handle, folder)
        for plan in self._own_plans(handle):
            stores.update_copy(plan, folder / "plans" / plan.name)
        plans.export_copy(handle.id, folder)

    def put_back(self, handle: Handle, saved: Path, path: Path) -> None:
        plans.restore_copy(handle, saved.parent)
        stores.update_copy(saved.parent / "plans", self.plans, replace=False)
        super().put_back(handle, saved, path)

    def delete(self, handle: Handle) -> None:
        plans.delete_copy(handle.id, self.environ)
        for plan in self._own_plans(handle) if self.has(handle) else ():
            plan.unlink()
        super().delete(handle)

    def _own_plans(self, handle: Handle) -> list[Path]:
        """Those that we named for a fork. Any other plan may be shared with its parent."""
        return list(self.plans.glob(f"{own_slug('*', handle.id)}.md"))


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


def loose_ends(from_end: Iterator[records.Record]) -> tuple[str | None, list[str]]:
    """The last record's uuid, and the calls in the model's last message that have no result."""
    last, message = None, None
    answered: set[str] = set()
    pending: list[str] = []
    for record in from_end:
        if record.get("isSidechain") or "uuid" not in record:
            continue
        last = last or record["uuid"]
        content = blocks(record)
        if record.get("type") == "assistant" and content:
            this = record["message"].get("id") or record["uuid"]
            if this != (message := message or this):
                break
            calls = [str(block.get("id")) for block in content if block.get("type") == "tool_use"]
            pending[:0] = [call for call in calls if call not in answered]
        elif record.get("type") == "user":
            results = {str(block["tool_use_id"]) for block in content if "tool_use_id" in block}
            if not results and not record.get("isMeta"):
                break
            answered |= results
        if not record.get("parentUuid"):
            break
    return last, pending
