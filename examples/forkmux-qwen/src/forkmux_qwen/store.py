"""Finding, copying and writing Qwen Code's conversations."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from forkmux.agents import Agent, Handle, Home, parts
from forkmux.agents.base import NewTranscript
from forkmux.agents.kit import records
from forkmux.agents.kit.records import Record
from forkmux.agents.kit.stores import FileStore
from forkmux.model.turns import Turn
from forkmux.system.files import new_uuid
from forkmux_qwen import SPEC, transcript

_RUNTIME = Home("QWEN_RUNTIME_DIR", "", expands_tilde=True)
_ID = r"[0-9a-fA-F-]{32,36}"
_LEFT_BEHIND = "This call runs in the conversation that you were forked from. Do not repeat it."


def projects(agent: Agent) -> Path:
    is_moved = agent.environ.get(_RUNTIME.variable)
    return (_RUNTIME.path(agent.environ) if is_moved else agent.home) / "projects"


def project_folder(agent: Agent, cwd: str) -> Path:
    # JavaScript takes an emoji for two characters.
    name = re.sub(r"[^a-zA-Z0-9]", lambda found: "--" if found[0] > "\uffff" else "-", cwd)
    return projects(agent) / name


class Store(FileStore, parts.Writer):
    def transcripts(self) -> Iterable[Path]:
        return projects(self.agent).glob("*/chats/*.jsonl")

    def place_for(self, handle: Handle) -> Path:
        return project_folder(self.agent, handle.cwd) / f"chats/{handle.id}.jsonl"

    def locate(self, handle: Handle) -> Path | None:
        if not re.fullmatch(_ID, handle.id):
            return None
        if (path := self.place_for(handle)).exists():
            return path
        return next(projects(self.agent).glob(f"*/chats/{handle.id}.jsonl"), None)

    def identify(self, path: Path) -> Handle | None:
        cwd = re.fullmatch(_ID, path.stem) and records.name(records.last(path, b'"cwd"').get("cwd"))
        return Handle(path.stem, cwd) if cwd else None

    def read_file(self, path: Path) -> list[Turn] | None:
        first = _first_record(path)
        # Claude Code's records have the same outer keys, but their messages have no parts.
        is_ours = "uuid" in first and (transcript.parts_of(first) or "systemPayload" in first)
        return transcript.turns(transcript.live_branch(path)) if is_ours else None

    def turns(self, handle: Handle) -> list[Turn]:
        # The file is there a moment before its first line is.
        is_begun = next(records.lines(self.require(handle)), b"").endswith(b"\n")
        return super().turns(handle) if is_begun else []

    def fork(self, source: Handle, new: NewTranscript, keep: int | None) -> str:
        branch = transcript.live_branch(self.require(source))
        starts = [index for index, record in enumerate(branch) if transcript.is_prompt(record)]
        if keep is not None and keep < len(starts):
            branch = branch[: starts[keep]]
        for call in transcript.open_calls(branch):
            result = {"id": call.get("id"), "name": call.get("name")}
            result["response"] = {"output": _LEFT_BEHIND}
            branch.append(_record("tool_result", {"functionResponse": result}))
        return self._write(branch, new)

    def create(self, turns: Sequence[Turn], new: NewTranscript) -> str:
        branch = []
        for turn in turns:
            branch.append(_record("user", {"text": turn.prompt}, turn.started))
            branch.append(_record("assistant", {"text": turn.answer}, turn.ended))
        return self._write(branch, new)

    def _write(self, branch: list[Record], new: NewTranscript) -> str:
        if new.note:
            note = _record("user", {"text": f"<system-reminder>\n{new.note}\n</system-reminder>"})
            shown = {"displayText": new.note}
            branch.append(note | {"subtype": "notification", "systemPayload": shown})
        if not branch:  # an empty file cannot be resumed
            event = {"type": "system", "subtype": "ui_telemetry", "systemPayload": {}}
            branch.append({"uuid": new_uuid(), "timestamp": records.timestamp(), **event})
        handle = Handle(new_uuid(), new.cwd)
        return self.save(handle, new, _linked(branch, handle))


def _first_record(path: Path) -> Record:
    return next(filter(None, map(records.parse, records.lines(path))), {})


def _record(kind: str, part: Record, time: float | None = None) -> Record:
    return {
        "uuid": new_uuid(),
        "timestamp": records.timestamp(time),
        "type": kind,
        "version": SPEC.tested,
        "message": {"role": "model" if kind == "assistant" else "user", "parts": [part]},
    }


def _linked(branch: Iterable[Record], handle: Handle) -> Iterator[bytes]:
    previous = None
    for record in branch:
        own = {"parentUuid": previous, "sessionId": handle.id, "cwd": handle.cwd}
        yield records.line(record | own)
        previous = record["uuid"]
