"""The adapter for Claude Code."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from forkmux.agents.base import (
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
from forkmux.agents.claude import arguments, live, screen, words, writing
from forkmux.agents.claude.inheritance import Parent
from forkmux.agents.claude.store import Store, last_record
from forkmux.agents.kit import keyboard, plan_copies, records
from forkmux.model.edits import Feature
from forkmux.model.errors import ForkmuxError
from forkmux.model.settings import Permission, Settings
from forkmux.model.text import printable
from forkmux.model.turns import Turn
from forkmux.system import files, programs
from forkmux.system.processes import Process

_STASH = "\x13"  # Ctrl+S. The draft comes back after the next message.
_ERASE = "\x7f" * 800  # backspaces. A longer paste is folded, and goes with one
_ONE_CALL = (
    *("--print", "--tools=", "--strict-mcp-config"),
    *("--no-session-persistence", "--disable-slash-commands", "--max-turns=1"),
)


class Claude(Agent):
    mode_switches = ("--dangerously-skip-permissions",)
    mode_options = ("--permission-mode",)
    granting_options = arguments.GRANTS

    @property
    def home(self) -> Path:
        user = self.environ.get("HOME") or Path.home()
        return Path(self.environ.get("CLAUDE_CONFIG_DIR") or Path(user, ".claude"))

    @property
    def store(self) -> Store:
        return Store(self.home)

    # A running agent

    def observe(self, instance: Instance) -> Observation | None:
        return live.observe(self.home, instance)

    def caller_id(self, nearest: Process, environ: Mapping[str, str]) -> str | None:
        held = live.holder(self.home, Instance(nearest, None), live.entry_of(self.home, nearest))
        return held.get("sessionId") or environ.get("CLAUDE_CODE_SESSION_ID")

    def settings(self, handle: Handle | None, instance: Instance | None) -> Settings:
        argv, cwd, entry, box = [], "/", {}, None
        if instance:
            argv, cwd = instance.process.argv[1:], instance.process.cwd() or cwd
            entry = live.holder(self.home, instance, live.entry_of(self.home, instance.process))
            box = screen.box(instance.pane)
        parent = Parent(self.home, self.store.locate(handle) if handle else None, argv, entry)
        if box and box.mode:
            settings = arguments.in_mode(box.mode)
        else:
            settings = parent.recorded_mode(running=instance is not None)
        return settings._replace(model=parent.model(), options=parent.options(cwd))

    def mode_since(self, handle: Handle, since: float) -> Settings | None:
        path = self.store.locate(handle)
        if not path or path.stat().st_mtime <= since:
            return None
        # It writes this record as it ends. A fork's copy has none of its parent's.
        last = last_record(path, b'"permissionMode":"')
        is_closing = last.get("type") == "permission-mode"
        return arguments.in_mode(last["permissionMode"]) if is_closing else None

    def for_other_provider(self, settings: Settings) -> Settings:
        from forkmux.agents.claude import rules

        return rules.without_vendor(settings)

    def narrowed(self, settings: Settings, level: Permission) -> Settings:
        from forkmux.agents.claude import rules

        return rules.narrowed(settings, level)

    def with_limits_of(self, settings: Settings, other: Settings) -> Settings:
        from forkmux.agents.claude import rules

        return rules.with_limits_of(settings, other)

    def check_files(self, settings: Settings) -> None:
        if arguments.value_of("--settings", settings.options):
            from forkmux.agents.claude import rules

            rules.settings_file(settings)

    def crashed(self, pid: int) -> bool:
        return live.entry_path(self.home, pid).exists()  # it removes the file as it quits

    def draft(self, instance: Instance) -> str | None:
        box = screen.box(instance.pane)
        return box.draft if box else None

    def holds_unsent(self, instance: Instance) -> bool:
        box = screen.box(instance.pane)
        return not box or bool(box.draft) or box.stashed

    def deliver(self, instance: Instance, text: str) -> Handover:
        from forkmux.agents.kit import drafts

        box = screen.box(instance.pane)
        # A lone ! is the empty box of shell mode, and a second draft would replace the first.
        if not box or box.draft == "!" or (box.draft and box.stashed):
            return Handover.NOT_NOW
        keys = drafts.DraftKeys(_STASH, _STASH, "empty it and press Ctrl+S", _ERASE)
        return drafts.submit(self, instance, words.for_input_box(text), keys)

    def prefill(self, instance: Instance, text: str) -> bool:
        return keyboard.fill(self, instance, words.for_input_box(text))

    # Opening a conversation

    def fork(self, source: Handle, new: NewTranscript, keep: int | None) -> str:
        from forkmux.agents.claude.ties import Ties

        path, size = self.store.with_history(source), None
        if keep is not None:
            from forkmux.agents.claude.transcript import History

            size = History(path).size_of(keep)
        size = path.stat().st_size if size is None else size
        written = Handle(files.new_uuid(), new.cwd)
        ties = Ties(self.store, source, path, size, written)
        self._save(written, new, writing.copied(path, size, written, new.note, ties))
        ties.copy_files()  # after the transcript, by which a rollback finds them
        return written.id

    def create(self, turns: Sequence[Turn], new: NewTranscript) -> str:
        written = Handle(files.new_uuid(), new.cwd)
        return self._save(written, new, writing.composed(turns, written, new.note))

    def _save(self, written: Handle, new: NewTranscript, lines: Iterable[bytes]) -> str:
        new.claim(written.id)
        with files.replacing(self.store.place_for(written)) as file:
            file.writelines(lines)
        return written.id

    def context_window(self, settings: Settings, cwd: str) -> int | None:
        from forkmux.agents.claude import config

        return config.context_window(self.home, self.environ, settings, cwd)

    def launch(self, request: LaunchRequest) -> Launch:
        session = request.id or files.new_uuid()
        argv = [*self.command_for(request.settings), *arguments.for_settings(request.settings)]
        argv += ["--resume" if request.id else "--session-id", session]
        text = _text_arguments(request)
        # Left would hand the conversation to a shared daemon, where we could not stop it.
        env = {"CLAUDE_CODE_DISABLE_AGENT_VIEW": "1"}
        return Launch([*argv, *text], session, env, took_text=bool(text))

    def is_interactive(self, argv: Sequence[str]) -> bool:
        return arguments.is_interactive(argv)

    # Its store

    def has(self, handle: Handle) -> bool:
        return self.store.locate(handle) is not None

    def find(self, agent_id: str) -> Handle | None:
        return self.store.find(agent_id)

    def stored(self, known: Mapping[str, Handle] = {}) -> Iterator[Stored]:
        return self.store.stored(known)

    def turns(self, handle: Handle) -> list[Turn]:
        return self.read_file(self.store.with_history(handle)) or []

    def read_file(self, path: Path) -> list[Turn] | None:
        from forkmux.agents.claude.transcript import History

        history = History(path)
        return history.turns() if history.recognised else None

    def export(self, handle: Handle, folder: Path) -> None:
        self.store.export(handle, folder)
        plan_copies.export(handle.id, folder)

    def restore(self, handle: Handle, folder: Path) -> None:
        plan_copies.restore(handle, folder)
        self.store.restore(handle, folder)

    def delete(self, handle: Handle) -> None:
        plan_copies.delete(handle.id, self.environ)
        self.store.delete(handle)

    # Everything else

    def login_state(self) -> Login:
        result = programs.run([*self.command, "auth", "status"], env=self.environ, timeout=30)
        state = records.parse(result.output)
        if "loggedIn" not in state:
            return Login(None, result.complaint)
        return Login(
            bool(state["loggedIn"]), state.get("authMethod", "") if state["loggedIn"] else ""
        )

    def endpoint_overridden_by(self) -> Path | None:
        from forkmux.agents.claude import config

        path = self.home / "settings.json"
        return path if config.chooses_endpoint(path) else None

    def login_command(self) -> Sequence[str]:
        return (*self.command, "auth", "login")

    def ask_once(self, prompt: str, timeout: float) -> str:
        result = programs.run(
            [*self.command, *_ONE_CALL],
            stdin=words.with_lead_in(prompt).encode(errors="replace"),
            env=self.environ,
            cwd="/",  # away from any project's hooks and instructions
            timeout=timeout,
        )
        if result.code:
            raise ForkmuxError(
                "Claude Code gave no answer.",
                "Check that `claude -p hello` works.",
                detail=result.complaint,
            )
        return result.text.strip()

    def features(self, hook: Sequence[str]) -> list[Feature]:
        from forkmux.agents.claude import command

        return [command.feature(self.home, hook)]

    def skills_folder(self) -> Path:
        return self.home / "skills"

    def read_hook(self, payload: Mapping[str, Any]) -> HookCall | None:
        from forkmux.agents.claude import command

        return command.read(payload)

    def hook_reply(self, message: str) -> str:
        from forkmux.agents.claude import command

        return command.reply(message)


def _text_arguments(request: LaunchRequest) -> list[str]:
    """Empty if there is no text, or it has to be pasted."""
    if request.prompt:
        prompt = words.for_command_line(request.prompt)
        return ["--", prompt] if prompt else []
    draft = words.for_input_box(printable(request.prefill or ""))
    return [f"--prefill={draft}"] if draft and words.fits(draft) else []
