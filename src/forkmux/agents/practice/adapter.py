"""The adapter for the practice agent. It is the shortest one, so start here to write another."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from forkmux.agents.base import (
    LONGEST_ARGUMENT,
    Agent,
    Handle,
    Handover,
    HookCall,
    Instance,
    Launch,
    LaunchRequest,
    Login,
    NewTranscript,
    Observation,
    Stored,
)
from forkmux.agents.kit import drafts, keyboard, records
from forkmux.agents.kit.listing import stored_in
from forkmux.agents.kit.records import Record
from forkmux.agents.practice import store
from forkmux.agents.practice.store import entry
from forkmux.agents.spec import AgentSpec
from forkmux.model.conversation import Status
from forkmux.model.errors import NotFound
from forkmux.model.settings import Permission, Settings
from forkmux.model.turns import FAILURE_LIMIT, Action, ActionKind, Turn
from forkmux.system import files, programs
from forkmux.system.processes import Process

_DRAFT_KEYS = drafts.DraftKeys("\x13", "\x13", "empty it and press Ctrl+S", erase="\x15")


class Practice(Agent):
    def __init__(
        self, name: str, spec: AgentSpec, command: Sequence[str], environ: Mapping[str, str]
    ) -> None:
        if command[0] == spec.name:
            command = programs.own(spec.programs[0], *command[1:])
        super().__init__(name, spec, command, environ)
        self._store = store.Store(environ)

    def _live(self, instance: Instance) -> Record:
        state = records.load(self._store.live(instance.process.pid))
        return state if state.get("process") == instance.process.identity else {}

    def _entries(self, handle: Handle) -> list[Record]:
        if not self.has(handle):
            raise NotFound(
                f"The practice agent has no history for {handle.id}.", "Start a new conversation."
            )
        return store.entries(self._store.transcript(handle.id))[1:]

    def observe(self, instance: Instance) -> Observation:
        if state := self._live(instance):
            return Observation(state["id"], Status(state["status"]), state["cwd"])
        return Observation(None, Status.UNKNOWN, instance.process.cwd() or "/", starting=True)

    def caller_id(self, nearest: Process, environ: Mapping[str, str]) -> str | None:
        return environ.get("PRACTICE_CONVERSATION")

    def settings(self, handle: Handle | None, instance: Instance | None) -> Settings:
        state = self._live(instance) if instance else {}
        if not state and handle and self.has(handle):
            state = next((r for r in reversed(self._entries(handle)) if r["role"] == "user"), {})
        mode = state.get("mode")
        return Settings(state.get("model"), Permission(store.MODES.index(mode)) if mode else None)

    def crashed(self, pid: int) -> bool:
        return self._store.live(pid).exists()

    def draft(self, instance: Instance) -> str | None:
        return self._live(instance).get("draft")

    def deliver(self, instance: Instance, text: str) -> Handover:
        return drafts.submit(self, instance, f" {text}" if text == "/quit" else text, _DRAFT_KEYS)

    def prefill(self, instance: Instance, text: str) -> bool:
        return keyboard.fill(self, instance, text)

    def fork(self, source: Handle, new: NewTranscript, keep: int | None) -> str:
        entries = self._entries(source)
        prompts = [index for index, record in enumerate(entries) if record["role"] == "user"]
        cut = prompts[keep] if keep is not None and keep < len(prompts) else None
        return self._begin(entries[:cut], new)

    def create(self, turns: Sequence[Turn], new: NewTranscript) -> str:
        pairs = ((entry("user", turn.prompt), entry("assistant", turn.answer)) for turn in turns)
        return self._begin([record for pair in pairs for record in pair], new)

    def _begin(self, entries: list[Record], new: NewTranscript) -> str:
        new.claim(new_id := files.new_uuid())
        note = [entry("system", new.note)] if new.note else []
        self._store.begin(new_id, new.cwd, entries + note)
        return new_id

    def launch(self, request: LaunchRequest) -> Launch:
        conversation = request.id or files.new_uuid()
        argv = [*self.command, "--resume" if request.id else "--id", conversation]
        if request.settings.model:
            argv.append(f"--model={request.settings.model}")
        if request.settings.permission is not None:
            argv += ["--mode", store.MODES[request.settings.permission]]
        text = request.prompt or request.prefill
        if not text or len(text.encode()) > LONGEST_ARGUMENT:
            return Launch(argv, conversation)
        argv += ["--", text] if request.prompt else [f"--prefill={text}"]
        return Launch(argv, conversation, took_text=True)

    def has(self, handle: Handle) -> bool:
        return self._store.transcript(handle.id).exists()

    def stored(self, known: Mapping[str, Handle] = {}) -> Iterator[Stored]:
        return stored_in(self._store.transcript("").parent.glob("*.jsonl"), _handle_of, known)

    def turns(self, handle: Handle) -> list[Turn]:
        return _turns(self._entries(handle))

    def read_file(self, path: Path) -> list[Turn] | None:
        with path.open("rb") as file:
            first = file.read(10_000).lstrip().partition(b"\n")[0]
        ours = records.parse(first).get("role") == store.HEADER
        return _turns(store.entries(path)) if ours else None

    def export(self, handle: Handle, folder: Path) -> None:
        files.write(folder / "transcript.jsonl", self._store.transcript(handle.id).read_bytes())

    def restore(self, handle: Handle, folder: Path) -> None:
        files.write(self._store.transcript(handle.id), (folder / "transcript.jsonl").read_bytes())

    def delete(self, handle: Handle) -> None:
        self._store.transcript(handle.id).unlink(missing_ok=True)

    def login_state(self) -> Login:
        return Login(True, "needs no login")

    def ask_once(self, prompt: str, timeout: float) -> str:
        from forkmux.agents.practice import replies

        return str(replies.next_step([entry("user", prompt)], "novice").get("say", ""))

    def read_hook(self, payload: Mapping[str, Any]) -> HookCall:
        return HookCall(payload["text"], payload["id"])


def _handle_of(path: Path) -> Handle | None:
    header = records.parse(next(records.lines(path), b""))
    return Handle(path.stem, header["cwd"]) if "cwd" in header else None


def _turns(entries: list[Record]) -> list[Turn]:
    turns: list[Turn] = []
    for record in entries:
        text, moment = records.whole(record["text"]), record.get("time")
        if record["role"] == "user":
            turns.append(Turn(text, started=moment, ended=moment))
        elif turns and record["role"] in ("assistant", "tool"):
            step: str | Action = text
            if record["role"] == "tool":
                failure = text[-FAILURE_LIMIT:] if record.get("code") else None
                step = Action(
                    ActionKind.RUN, "shell", records.whole(str(record.get("command"))), failure
                )
            turns[-1] = turns[-1]._replace(steps=(*turns[-1].steps, step), ended=moment)
    return turns
