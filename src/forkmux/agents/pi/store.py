"""Pi's sessions: where they are, and writing new ones."""

import os
import re
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

from forkmux.agents import Handle, parts
from forkmux.agents.base import NewTranscript
from forkmux.agents.kit import meters, records, stores
from forkmux.agents.kit.records import Record
from forkmux.agents.pi import transcript
from forkmux.model import UnknownForm
from forkmux.model.prompts import CALL_STAYS
from forkmux.model.turns import Turn
from forkmux.system import files

_VERSION = 3
# Pi's screen crashes on a reply that has no usage.
_NO_TOKENS = dict.fromkeys(("input", "output", "cacheRead", "cacheWrite", "totalTokens"), 0)
_PLAIN_REPLY = {"stopReason": "stop", "usage": {**_NO_TOKENS, "cost": {"total": 0}}}


class Store(stores.FileStore, parts.Writer):
    is_kept_by_folder = True

    def folder_for(self, cwd: str) -> Path:
        chosen = self.environ.get("PI_CODING_AGENT_SESSION_DIR")
        for settings in (Path(cwd, ".pi/settings.json"), self.home / "settings.json"):
            chosen = chosen or records.load(settings).get("sessionDir")
        if isinstance(chosen, str) and chosen:
            return Path(cwd, re.sub(r"^~(?=/|$)", lambda _: self.environ.get("HOME", "~"), chosen))
        name = re.sub(r"[/\\:]", "-", os.path.realpath(cwd)[1:])
        return self.home / f"sessions/--{name}--"

    def in_folder(self, cwd: str) -> list[Path]:
        found = meters.entries(self.folder_for(cwd))
        return [Path(entry) for entry in found if entry.name.endswith(".jsonl")]

    def transcripts(self) -> Iterable[Path]:
        return dict.fromkeys([*self.home.glob("sessions/*/*.jsonl"), *self.in_folder("/")])

    def locate(self, handle: Handle) -> Path | None:
        named = (p for p in self.in_folder(handle.cwd) if p.stem.partition("_")[2] == handle.id)
        return next(named, None)

    def place_for(self, handle: Handle) -> Path:
        moment = re.sub("[:.]", "-", records.timestamp())
        return self.folder_for(handle.cwd) / f"{moment}_{handle.id}.jsonl"

    def identify(self, path: Path) -> Handle | None:
        header = transcript.header(path)
        return Handle(header["id"], header["cwd"]) if records.name(header.get("cwd")) else None

    def read_file(self, path: Path) -> list[Turn] | None:
        if not transcript.header(path):
            return None
        return transcript.turns(path, transcript.live_branch(path))

    def fork(self, source: Handle, new: NewTranscript, keep: int | None) -> str:
        if not (header := transcript.header(path := self.require(source))):
            raise UnknownForm(str(path), "it does not start as Pi's transcripts do")
        branch = transcript.live_branch(path)
        turns = transcript.turns(path, branch)
        if keep is not None and keep < len(turns):
            starts = [n for n, entry in enumerate(branch) if transcript.role_of(entry) == "user"]
            starts = [0] * (len(turns) - len(starts)) + starts  # the first may have no prompt
            branch = branch[: starts[keep]]
        added = [_message("toolResult", CALL_STAYS, None, **call) for call in _pending(branch)]
        if any(entry.get("type") == "session_info" for entry in branch):
            added.append({"type": "session_info", "name": ""})  # the name is the parent's
        return self._write(new, branch, added, header.get("version", 1))

    def create(self, turns: Sequence[Turn], new: NewTranscript) -> str:
        """The turns keep their times, or they would count as the fork's own."""
        added = []
        for turn in turns:
            added.append(_message("user", turn.prompt, turn.started))
            if turn.answer:
                added.append(_message("assistant", turn.answer, turn.started, **_PLAIN_REPLY))
        # Pi would warn that it cannot find the model which gave those answers.
        users = records.load(self.home / "settings.json")
        projects = records.load(Path(new.cwd, ".pi/settings.json"))
        if "defaultModel" in users and "defaultModel" not in projects:
            chosen = {"provider": users.get("defaultProvider"), "modelId": users["defaultModel"]}
            added.append({"type": "model_change", **chosen})
        return self._write(new, [], added, _VERSION)

    def _write(
        self, new: NewTranscript, copied: list[Record], added: list[Record], version: object
    ) -> str:
        handle, now = Handle(files.new_uuid(), new.cwd), records.timestamp()
        header = {"type": "session", "version": version, "id": handle.id, "timestamp": now}
        if new.note:
            text = f"<system-reminder>\n{new.note}\n</system-reminder>"
            note = {"type": "custom_message", "customType": "forkmux", "display": False}
            added = [*added, note | {"content": text}]
        entries = list(copied)
        for entry in added:
            parent = entries[-1].get("id") if entries else None
            entries.append({"id": files.new_id(), "parentId": parent, "timestamp": now} | entry)
        lines = map(records.line, [header | {"cwd": os.path.realpath(new.cwd)}, *entries])
        return self.save(handle, new, lines)


def _message(role: str, text: str, moment: float | None, **more: object) -> Record:
    moment, content = round(moment or time.time(), 3), [{"type": "text", "text": text}]
    message = {"role": role, "content": content, "timestamp": round(moment * 1000), **more}
    return {"type": "message", "timestamp": records.timestamp(moment), "message": message}


def _pending(branch: Sequence[Record]) -> list[Record]:
    """The calls of the last reply that have no result. Pi would tell the model that they failed."""
    answered = set()
    for entry in reversed(branch):
        role, message = transcript.role_of(entry), records.inside(entry, "message")
        if role == "toolResult":
            answered.add(str(message.get("toolCallId")))
        elif role in ("user", "assistant"):
            calls = transcript.calls_in(message) if message.get("stopReason") == "toolUse" else []
            return [
                {"toolCallId": call.get("id"), "toolName": call.get("name"), "isError": False}
                for call in calls
                if str(call.get("id")) not in answered
            ]
    return []
