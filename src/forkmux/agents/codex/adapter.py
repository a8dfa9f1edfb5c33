"""The Codex adapter."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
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
from forkmux.agents.codex import (
    arguments,
    observing,
    permissions,
    rollouts,
    screen,
    transcript,
    writing,
)
from forkmux.agents.codex.arguments import Argument, opens_conversation, parse
from forkmux.agents.codex.rollouts import Rollouts
from forkmux.agents.kit import fork_notes, keyboard, listing, records
from forkmux.model.edits import Feature
from forkmux.model.errors import ForkmuxError
from forkmux.model.settings import Permission, Settings
from forkmux.model.turns import Turn
from forkmux.system import programs
from forkmux.system.processes import Process
from forkmux.system.waiting import until

_TIMEOUT = 60  # seconds for a subcommand
_TOOLS = ("shell_tool", "multi_agent", "view_image", "goals", "hooks", "apps", "plugins")


class Codex(Agent):
    @cached_property
    def home(self) -> Path:
        default = Path(self.environ.get("HOME") or Path.home(), ".codex")
        return Path(self.environ.get("CODEX_HOME") or default)

    @cached_property
    def store(self) -> Rollouts:
        return Rollouts(self.home)

    # A running agent

    def observe(self, instance: Instance) -> Observation | None:
        return observing.observe(self.store, instance)

    def caller_id(self, nearest: Process, environ: Mapping[str, str]) -> str | None:
        return environ.get("CODEX_THREAD_ID")

    def settings(self, handle: Handle | None, instance: Instance | None) -> Settings:
        started_with = arguments.of_process(instance.process.argv) if instance else []
        options = permissions.options(started_with, (instance and instance.process.cwd()) or "/")
        path = self.store.live(handle.id) if handle else None
        if state := path and observing.state(path):
            return permissions.recorded(state, options)
        return permissions.given(started_with, options)

    def mode_since(self, handle: Handle, since: float) -> Settings | None:
        path = self.store.live(handle.id)
        if not path or path.stat().st_mtime <= since:
            return None
        changes = (
            records.parse(line)
            for line in rollouts.lines(path)
            if rollouts.kind(line) == "thread_settings_applied"
        )
        if any((records.seconds(change.get("timestamp")) or 0) > since for change in changes):
            return permissions.recorded(observing.state(path), ())
        return None

    def for_other_provider(self, settings: Settings) -> Settings:
        return permissions.for_other_provider(settings, self.home)

    def narrowed(self, settings: Settings, level: Permission) -> Settings:
        return permissions.narrowed(settings, level)

    def with_limits_of(self, settings: Settings, other: Settings) -> Settings:
        return permissions.with_limits_of(settings, other)

    def level_given(self, settings: Settings) -> Permission | None:
        return permissions.level_given(settings)

    def draft(self, instance: Instance) -> str | None:
        pane = instance.pane
        return screen.read(pane.capture(styles=True), pane.title).draft if pane else None

    def deliver(self, instance: Instance, text: str) -> Handover:
        if self.draft(instance) != "":
            queued = keyboard.is_idle(self, instance) and self._queue(instance, text)
            return Handover.DONE if queued else Handover.NOT_NOW
        if not keyboard.submit(self, instance, _as_words(text)):
            return Handover.NOT_NOW
        # Until the turn shows, the next message would take Codex for idle and cut into it.
        taken = until(lambda: keyboard.has_taken_message(self, instance), 10)
        until(lambda: not keyboard.is_idle(self, instance), 0.5)
        return Handover.DONE if taken else Handover.UNSURE

    def has_queued(self, handle: Handle, text: str) -> bool:
        from forkmux.agents.codex import queue

        folder = Path(self.environ.get("CODEX_SQLITE_HOME") or self.home)
        return text.strip() in queue.waiting(folder, handle.id)

    def prefill(self, instance: Instance, text: str) -> bool:
        return keyboard.fill(self, instance, _as_words(text))

    def _queue(self, instance: Instance, text: str) -> bool:
        """Codex's own channel goes round a draft, but an embedded Codex reads it every 10 s."""
        thread = (seen := self.observe(instance)) and seen.id
        path = self.store.live(thread) if thread else None
        if not path or len(text.encode()) > LONGEST_ARGUMENT:
            return False
        # After an interruption the queue stands still until the user sends something.
        if (task := observing.last_task(path)).get("type") == "turn_aborted" or task.get("error"):
            return False
        result = self._run("queue", f"--thread={thread}", f"--message={text}")
        if result.code:
            raise ForkmuxError(
                "Codex refused the message.", rollouts.SELFTEST, detail=result.complaint
            )
        return True

    # Opening a conversation

    def fork(self, source: Handle, new: NewTranscript, keep: int | None) -> str:
        from forkmux.agents.codex import goals

        if goals.was_set(rollout := self._rollout(source)):
            new = new._replace(note="\n\n".join(filter(None, [new.note, fork_notes.GOAL])))
        return writing.fork(self.store, rollout, new, keep)

    def create(self, turns: Sequence[Turn], new: NewTranscript) -> str:
        from forkmux.agents.codex.account import model_provider

        given = [*self._arguments, *parse(new.settings.options)]
        provider = model_provider(self._program, given, self.environ, self.home, new.cwd)
        return writing.create(self.store, turns, new, provider)

    def context_window(self, settings: Settings, cwd: str) -> int | None:
        from forkmux.agents.codex.account import context_window

        given = [*self._arguments, *parse(settings.options)]
        return context_window(self._program, given, self.environ, self.home, cwd)

    def launch(self, request: LaunchRequest) -> Launch:
        cwd, settings, prompt = request.cwd, request.settings, request.prompt
        thread = request.id or self.create(
            [], NewTranscript(cwd, settings, None, lambda thread: None)
        )
        mode = settings.mode
        if not mode and settings.permission is not None:
            mode = permissions.mode_for(settings.permission)
        ours = [
            # The daemon would give tools another pane's variables, and outlive a tied child.
            Argument("--no-daemon"),
            Argument("--cd", cwd),
            Argument("--config", f"tui.terminal_title={json.dumps(screen.TITLE_ITEMS)}"),
            *([Argument("--model", settings.model)] if settings.model else []),
            *parse([*mode, *settings.options]),
        ]
        replaced = {argument.key for argument in ours} | set(permissions.MODE_KEYS if mode else ())
        replaced -= {"--enable", "--disable", "--add-dir"}
        kept = [argument for argument in self._arguments if argument.key not in replaced]
        if settings.narrowed:
            kept = [argument for argument in kept if not permissions.is_grant(argument)]
        given = list(dict.fromkeys([*kept, *ours]))
        if arguments.value(given, "--sandbox") == "read-only":  # Codex refuses the two together
            given = [argument for argument in given if argument.flag != "--add-dir"]
        argv = [*self._program, "resume", *arguments.words(given), thread]
        # As an argument, `!touch x` would be run.
        if prompt and not prompt.startswith("!") and len(prompt.encode()) <= LONGEST_ARGUMENT:
            return Launch([*argv, "--", prompt], thread, took_text=True)
        return Launch(argv, thread)

    def is_interactive(self, arguments: Sequence[str]) -> bool:
        return opens_conversation(parse(arguments))

    # Its store

    def has(self, handle: Handle) -> bool:
        return self.store.live(handle.id) is not None

    def find(self, agent_id: str) -> Handle | None:
        path = self.store.live(agent_id)
        return _identify(path) if path else None

    def stored(self, known: Mapping[str, Handle] = {}) -> Iterator[Stored]:
        # One that only `zstd` could read must not stop a search where that is missing.
        can_unpack = programs.which("zstd")
        paths = (p for p in self.store.threads().values() if p.suffix != ".zst" or can_unpack)
        return listing.stored_in(paths, _identify, known)

    def turns(self, handle: Handle) -> list[Turn]:
        return transcript.read(self.store.history(self._rollout(handle))).turns

    def read_file(self, path: Path) -> list[Turn] | None:
        if not rollouts.meta(path):
            return None
        folders = path.absolute().parents
        homes = (f.parent for f in folders if f.name in ("sessions", "archived_sessions"))
        return transcript.read(Rollouts(next(homes, self.home)).history(path)).turns

    def export(self, handle: Handle, folder: Path) -> None:
        self.store.export(self._rollout(handle), folder)

    def restore(self, handle: Handle, folder: Path) -> None:
        self.store.restore(folder)

    def delete(self, handle: Handle) -> None:
        # Codex also has the conversation in several databases.
        if self.has(handle) and (result := self._run("delete", "--force", handle.id)).code:
            raise ForkmuxError(
                f"Codex would not delete the conversation {handle.id}.",
                "Close it in any other Codex, and delete what Codex's own `/fork` made from it.",
                detail=result.complaint,
            )

    def _rollout(self, handle: Handle) -> Path:
        if not (path := self.store.live(handle.id)):
            raise writing.no_history(handle.id)
        return path

    # Everything else

    def confinement(self) -> ForkmuxError | None:
        from forkmux.agents.codex import sandbox

        return sandbox.error() if sandbox.holds_us(self.environ) else None

    def login_state(self) -> Login:
        from forkmux.agents.codex.account import login_state

        return login_state(self._program, self._arguments, self.environ, self.home)

    def login_command(self) -> Sequence[str]:
        return [*self._program, "login"]

    def ask_once(self, prompt: str, timeout: float) -> str:
        given = [a for a in self._arguments if a.flag in ("--config", "--model", "--profile")]
        argv = [
            *(*self._program, "exec", *arguments.words(given)),
            *("--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"),
            *(word for tool in _TOOLS for word in ("--disable", tool)),
            *("--config", 'web_search="disabled"', "-"),
        ]
        result = programs.run(
            argv, stdin=prompt.encode(), env=self.environ, cwd="/", timeout=timeout
        )
        if result.code or not result.text.strip():
            # It repeats the whole prompt before its errors.
            problems = re.findall(r"(?im)^error\b.*", result.complaint)[-1:]
            detail = "".join(problems) or result.complaint[-300:]
            raise ForkmuxError("Codex gave no answer.", "Check `codex doctor`.", detail=detail)
        return result.text.strip()

    def features(self, hook: Sequence[str]) -> list[Feature]:
        from forkmux.agents.codex.features import features

        return features(self.home, hook)

    def skills_folder(self) -> Path | None:
        return self.home / "skills"

    def read_hook(self, payload: Mapping[str, Any]) -> HookCall | None:
        asked = re.fullmatch(r"(?s)\$child(?:\s+(.*))?", str(payload.get("prompt", "")))
        return HookCall(asked[1] or "", payload.get("session_id")) if asked else None

    def hook_reply(self, message: str) -> str:
        return json.dumps({"decision": "block", "reason": message})

    @cached_property
    def _program(self) -> tuple[str, ...]:
        return arguments.split(self.command)[0]

    @cached_property
    def _arguments(self) -> list[Argument]:
        """Those that a provider's command gives."""
        return arguments.split(self.command)[1]

    def _run(self, *subcommand: str) -> programs.Result:
        given = arguments.words(a for a in self._arguments if a.flag in arguments.CONFIG_FLAGS)
        argv = [*self._program, *given, *subcommand]
        return programs.run(argv, env=self.environ, cwd="/", timeout=_TIMEOUT)


def _identify(path: Path) -> Handle | None:
    described = rollouts.meta(path)
    if not {"id", "cwd"} <= described.keys() or rollouts.is_subagent(described):
        return None
    return Handle(described["id"], described["cwd"])


def _as_words(text: str) -> str:
    """Codex trims what it sends. Until then, a space in front keeps `/` and `!` from starting a
    command, and one behind keeps `@file` and `$word` from opening a list that would take Enter."""
    before = " " * text.startswith(("/", "!"))
    if re.fullmatch(r"(?i)\s*.+\.(png|jpe?g|gif|webp)['\"]*\s*", text[:5000]):
        before = "\u2060"  # a pasted path to a picture would become an attachment
    return before + text + " " * bool(re.search(r"(?<!\S)[@$]\S*\Z", text[-1000:]))
