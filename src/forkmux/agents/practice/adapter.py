"""The adapter for the practice agent. It is the shortest one, so start here to write another."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from forkmux.agents import Adapter, Handle, Home, Instance, Part, base, parts
from forkmux.agents.kit import flags, reading, records, stores, terminal
from forkmux.agents.practice import SPEC, replies, store
from forkmux.agents.practice.store import entry
from forkmux.model import Environ
from forkmux.model.conversation import Permission, Settings, Status
from forkmux.model.turns import ActionKind, Turn
from forkmux.system import files, processes, programs, waiting


class Launcher(Part, parts.Launcher):
    def launch(self, request: base.LaunchRequest) -> base.Launch:
        conversation = request.id or files.new_uuid()
        argv = self.agent.command_for(request.settings)
        argv += ["--resume" if request.id else "--id", conversation]
        text = request.prompt or request.prefill
        if not text or len(text.encode()) > base.LONGEST_ARGUMENT:
            return base.Launch(argv, conversation)
        argv += ["--", text] if request.prompt else [f"--prefill={text}"]
        return base.Launch(argv, conversation, took_text=True)


class Observer(Part, parts.Observer, parts.SettingsReader):
    def observe(self, instance: Instance) -> base.Observation:
        if state := _live(self, instance):
            return base.Observation(state["id"], Status(state["status"]), state["cwd"])
        return base.Observation(None, Status.UNKNOWN, instance.process.cwd() or "/", starting=True)

    def dialog(self, instance: Instance) -> base.Dialog:
        return base.Dialog(_live(self, instance).get("asks", ""))

    def caller_id(self, nearest: processes.Process, environ: Environ) -> str | None:
        return environ.get("PRACTICE_CONVERSATION")

    def crashed(self, pid: int) -> bool:
        return store.Store(self.environ).live(pid).exists()

    def current(self, handle: Handle | None, instance: Instance | None) -> Settings:
        state = _live(self, instance) if instance else {}
        if not state and handle and (path := History(self.agent).locate(handle)):
            state = next((r for r in reversed(store.entries(path)) if r["role"] == "user"), {})
        mode = state.get("mode")
        return Settings(state.get("model"), Permission(store.MODES.index(mode)) if mode else None)


class Limits(Part, parts.Limits):
    def holding(self, instance: Instance) -> base.HeldLimit | None:
        limit = _live(self, instance).get("limit")
        return base.HeldLimit(limit["message"], limit["resets_at"], goes_on=True) if limit else None

    def call_off(self, instance: Instance) -> bool:
        if not self.holding(instance):
            return True
        if instance.pane:
            instance.pane.press("\x1b")
        return bool(waiting.until(lambda: _live(self, instance).get("status") == "idle", 5))


class Input(terminal.PasteInput):
    draft_keys = terminal.DraftKeys("\x13", "\x13", "empty it and press Ctrl+S", erase="\x15")

    def draft(self, instance: Instance) -> str | None:
        return _live(self, instance).get("draft")

    def as_words(self, instance: Instance, text: str) -> str:
        return f" {text}" if text == "/quit" else text


class History(stores.FileStore, parts.Writer):
    def place_for(self, handle: Handle) -> Path:
        return store.Store(self.environ).transcript(handle.id)

    def locate(self, handle: Handle) -> Path | None:
        return path if (path := self.place_for(handle)).exists() else None

    def transcripts(self) -> Iterable[Path]:
        return self.home.glob("conversations/*.jsonl")

    def identify(self, path: Path) -> Handle | None:
        header = records.parse(next(records.lines(path), b""))
        return Handle(path.stem, header["cwd"]) if "cwd" in header else None

    def read_file(self, path: Path) -> list[Turn] | None:
        with path.open("rb") as file:
            first = file.read(10_000).lstrip().partition(b"\n")[0]
        ours = records.parse(first).get("role") == store.HEADER
        return _turns(store.entries(path)) if ours else None

    def turns(self, handle: Handle) -> list[Turn]:
        return _turns(store.entries(self.require(handle)))

    def fork(self, source: Handle, new: base.NewTranscript, keep: int | None) -> str:
        entries = store.entries(self.require(source))[1:]
        prompts = [index for index, record in enumerate(entries) if record["role"] == "user"]
        cut = prompts[keep] if keep is not None and keep < len(prompts) else None
        return self._begin(entries[:cut], new)

    def create(self, turns: Sequence[Turn], new: base.NewTranscript) -> str:
        pairs = ((entry("user", turn.prompt), entry("assistant", turn.answer)) for turn in turns)
        return self._begin([record for pair in pairs for record in pair], new)

    def _begin(self, entries: list[records.Record], new: base.NewTranscript) -> str:
        note = [entry("system", new.note)] if new.note else []
        lines = map(records.line, [entry(store.HEADER, cwd=new.cwd), *entries, *note])
        return self.save(Handle(files.new_uuid(), new.cwd), new, lines)


class Backend(Part, parts.Backend, parts.Asker):
    def login_state(self) -> base.Login:
        if store.Store(self.environ).is_logged_out():
            return base.Login(False, "logged out")
        return base.Login(True, "needs no login")

    def ask_once(self, prompt: str, timeout: float) -> str:
        return str(replies.next_step([entry("user", prompt)], "novice").get("say", ""))


class Integration(Part, parts.Integration):
    def read_hook(self, payload: Mapping[str, Any]) -> base.HookCall:
        return base.HookCall(payload["text"], payload["id"])


ADAPTER = Adapter(
    program=programs.own(SPEC.programs[0]),
    home=Home("PRACTICE_HOME", ".practice"),
    flags=flags.FlagTable(
        values=("--mode",), levels={level: ("--mode", store.MODES[level]) for level in Permission}
    ),
    launcher=Launcher,
    observer=Observer,
    settings=Observer,
    limits=Limits,
    input=Input,
    history=History,
    writer=History,
    archive=History,
    backend=Backend,
    asker=Backend,
    integration=Integration,
)


def _live(part: Part, instance: Instance) -> records.Record:
    state = records.load(store.Store(part.environ).live(instance.process.pid))
    return state if state.get("process") == instance.process.identity else {}


def _turns(entries: list[records.Record]) -> list[Turn]:
    turns: list[reading.OpenTurn] = []
    for record in entries:
        text, moment = records.whole(record["text"]), record.get("time")
        if record["role"] == "user":
            turns.append(reading.OpenTurn(text, None, moment))
        elif turns and record["role"] in ("assistant", "tool"):
            failure = reading.end_of(text) if record.get("code") else None
            ran = reading.action(ActionKind.RUN, "shell", record.get("command"), failure)
            turns[-1].steps.append(ran if record["role"] == "tool" else text)
            turns[-1].ended = moment
        elif turns and record["role"] == "error":
            is_spent = record.get("type") in ("usage_limit_reached", "insufficient_quota")
            status, resets = record.get("status"), record.get("resets")
            turns[-1].error = reading.api_error(text, status, is_spent=is_spent, resets=resets)
            turns[-1].ended = moment
    return reading.finished(turns)
