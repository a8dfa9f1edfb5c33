"""Copilot CLI's sessions. Each is a folder, and it resumes any that holds an events.jsonl."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from forkmux.agents import Handle, parts
from forkmux.agents.base import NewTranscript
from forkmux.agents.copilot import SPEC, events
from forkmux.agents.kit import records, stores
from forkmux.agents.kit.records import Record, inside, string
from forkmux.model import ForkmuxError, prompts
from forkmux.model.turns import Turn
from forkmux.system import files

_LOG = "events.jsonl"
_TODOS = "session.db"
_COPIED = ("plan.md", "files", "checkpoints")
# A fork gets its mode and its folder from its launch. Jobs and goals stay with the parent.
_NOT_INHERITED = (
    *("session.start", "session.resume", "session.shutdown", "session.context_changed"),
    *("session.mode_changed", "session.permissions_changed", "session.remote_steerable_changed"),
    *("session.schedule_", "session.autopilot_", "hook.", "model."),
)
_OWN_FILES = "You have your own copy of the plan and files of {parents}, in {own}. Use only those."


class Sessions(stores.FileStore, parts.Writer):
    def transcripts(self) -> Iterable[Path]:
        return self.home.glob(f"session-state/*/{_LOG}")

    def place_for(self, handle: Handle) -> Path:
        return self.home / "session-state" / handle.id / _LOG

    def locate(self, handle: Handle) -> Path | None:
        path = self.place_for(handle)
        return path if re.fullmatch(r"[\w-]{1,200}", handle.id) and path.is_file() else None

    def identify(self, path: Path) -> Handle | None:
        moved = inside(events.latest(path, "session.resume", "session.context_changed"), "data")
        places = (moved, inside(moved, "context"), inside(events.header(path), "context"))
        cwd = next((place["cwd"] for place in places if records.name(place.get("cwd"))), None)
        return Handle(path.parent.name, cwd) if cwd else None

    def read_file(self, path: Path) -> list[Turn] | None:
        return events.read(path)

    def has_saved_call(self, handle: Handle) -> bool:
        """Copilot CLI writes its events about 100 ms late, and runs the tool meanwhile."""
        path = self.locate(handle)
        return path is not None and events.ends_in_call(path)

    def belongings(self, transcript: Path, agent_id: str) -> dict[str, Path]:
        return {name: transcript.with_name(name) for name in (*_COPIED, _TODOS, "workspace.yaml")}

    def delete(self, handle: Handle) -> None:
        if re.fullmatch(r"[\w-]{1,200}", handle.id):
            files.remove(self.place_for(handle).parent)

    def create(self, turns: Sequence[Turn], new: NewTranscript) -> str:
        said = []
        for turn in turns:
            answer = {"messageId": files.new_uuid(), "content": turn.answer}
            said.append(event("user.message", {"content": turn.prompt}, turn.started))
            said.append(event("assistant.message", answer, turn.ended))
        return self._write(Handle(files.new_uuid(), new.cwd), {}, said, new)

    def fork(self, source: Handle, new: NewTranscript, keep: int | None) -> str:
        path, handle = self.require(source), Handle(files.new_uuid(), new.cwd)
        if not (start := events.header(path)):
            cause = f"{path} does not start as Copilot CLI's transcripts do."
            raise ForkmuxError(cause, "Run `forkmux doctor --selftest`.")
        parents, own = path.parent, self.place_for(handle).parent
        if events.latest(path, "session.schedule_created"):
            new = new.with_notes(prompts.JOBS_STAY)
        if (parents / "plan.md").exists() or any(parents.glob("files/*")):
            new = new.with_notes(_OWN_FILES.format(parents=parents, own=own))
        said = _inherited(path, keep)
        if not new.settings.model:  # as for another provider, which may not have the parent's
            start, said = {}, (one for one in said if one.get("type") != "session.model_change")
        self._write(handle, start, said, new)
        for name in _COPIED:
            stores.update_copy(parents / name, own / name)
        if keep is None and (parents / _TODOS).is_file():
            _copy_database(parents / _TODOS, own / _TODOS)
        return handle.id

    def _write(
        self, handle: Handle, start: Record, said: Iterable[Record], new: NewTranscript
    ) -> str:
        def in_order() -> Iterator[Record]:
            about = {"version": 1, "producer": "forkmux", "copilotVersion": SPEC.tested} | start
            about |= {"sessionId": handle.id, "startTime": records.timestamp()}
            about.pop("remoteSteerable", None)  # or GitHub's site could steer the fork too
            yield event("session.start", about | {"context": {"cwd": handle.cwd}})
            yield from said
            if new.note:
                note = f"<system_notification>\n{new.note}\n</system_notification>"
                yield event("user.message", {"content": note, "source": "system"})

        def linked() -> Iterator[bytes]:
            before = None
            for one in in_order():
                yield records.line(one | {"parentId": before})
                before = one.get("id")

        return self.save(handle, new, linked())


def event(kind: str, data: Record, moment: float | None = None) -> Record:
    stamp = records.timestamp(moment)
    return {
        "type": kind,
        "data": data,
        "id": files.new_uuid(),
        "timestamp": stamp,
        "parentId": None,
    }


def _inherited(path: Path, keep: int | None) -> Iterator[Record]:
    """The events of the first `keep` turns, with a result for each call that is under way."""
    turns = 0
    running: list[str] = []
    for one in events.every(path):
        kind, data = string(one.get("type")), inside(one, "data")
        turns += events.is_prompt(one)
        if keep is not None and turns > keep:
            break
        if one.get("agentId"):
            pass
        elif kind == "assistant.message":
            running = [
                string(c.get("toolCallId")) for c in records.objects(data.get("toolRequests"))
            ]
        elif kind == "tool.execution_complete" and data.get("toolCallId") in running:
            running.remove(data["toolCallId"])
        elif kind in ("abort", "session.resume", "user.message"):
            running = []  # Copilot CLI answers those itself
        is_refusal = string(inside(data, "result").get("kind")).startswith(("cancelled", "denied"))
        may_grant = kind.startswith("permission.") and not is_refusal
        if not kind.startswith(_NOT_INHERITED) and not may_grant:
            yield one
    for call in running:
        result = {"toolCallId": call, "success": True, "result": {"content": prompts.CALL_STAYS}}
        yield event("tool.execution_complete", result)


def _copy_database(source: Path, target: Path) -> None:
    """The parent may be writing to it."""
    import sqlite3

    try:
        with closing(sqlite3.connect(source)) as theirs, closing(sqlite3.connect(target)) as ours:
            theirs.backup(ours)
    except sqlite3.Error as error:
        cause = f"The to-do list in {source} cannot be copied: {error}."
        raise ForkmuxError(cause, "Move that file away, and try again.") from None
