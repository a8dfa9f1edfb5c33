"""The adapter for Gemini CLI."""

import time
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
from forkmux.agents.gemini import (
    account,
    arguments,
    identity,
    keeping,
    screen,
    trust,
    words,
    writing,
)
from forkmux.agents.gemini.screen import Screen
from forkmux.agents.gemini.store import Project, Store, no_history
from forkmux.agents.kit import keyboard, records
from forkmux.model.conversation import Status
from forkmux.model.edits import Feature
from forkmux.model.errors import ForkmuxError
from forkmux.model.settings import Permission, Settings
from forkmux.model.turns import Turn
from forkmux.system import files, paths, programs
from forkmux.system.tmux import Pane

_LONGEST_START = 120  # seconds
_NO_TOOLS = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n'
_WHY_NO_ID = (
    "Send it a message first. After `forkmux setup` and a restart, it is found without one."
)


class Gemini(Agent):
    mode_switches = ("--yolo", "-y")
    mode_options = ("--approval-mode",)
    granting_options = ("--allowed-tools", "--include-directories")

    @property
    def home(self) -> Path:
        user = self.environ.get("GEMINI_CLI_HOME") or self.environ.get("HOME") or Path.home()
        return Path(user, ".gemini")

    @property
    def store(self) -> Store:
        return Store(self.home)

    # A running agent

    def observe(self, instance: Instance) -> Observation | None:
        process, pane = instance
        given, cwd = arguments.of_process(process.argv), process.cwd() or "/"
        if not arguments.is_interactive(given):
            return None
        shown, project = _screen(pane), self.store.project(cwd)
        if shown.status is Status.WAITING:
            shown = _screen(pane)  # a half-drawn screen can end in a tool's frame, like a dialog

        def prompts() -> list[str]:
            return screen.prompts(shown.above) or screen.prompts(_screen(pane, history=True).above)

        found, moved = identity.identify(process, project, arguments.session(given), prompts)
        why = None if found else _WHY_NO_ID
        began, typed = process.started, project.typed() if project else []
        used = moved or any(entry.first_id == found and entry.time > began for entry in typed)
        if pane and not used and (shown.restarted or time.time() - began < _LONGEST_START):
            # The input box comes before the history, and a prompt sent in between is lost.
            resuming = shown.status is Status.IDLE and "resume" in dict(arguments.parse(given))
            if shown.status is Status.UNKNOWN or (resuming and not prompts()):
                return Observation(found, Status.UNKNOWN, cwd, starting=True, why_no_id=why)
        return Observation(found, shown.status, cwd, why_no_id=why, moved=moved)

    def settings(self, handle: Handle | None, instance: Instance | None) -> Settings:
        if instance is None:
            return Settings()  # the transcript has neither
        given, shown = arguments.of_process(instance.process.argv), _screen(instance.pane)
        # Shift+Tab is recorded nowhere. If the screen hides the mode, it may be the narrowest.
        mode = shown.mode or "plan"
        if not instance.pane and arguments.starting_mode(given) != "plan":
            mode = "default"
        model = shown.model or dict(arguments.parse(given)).get("model")
        settings = arguments.inherited(given, instance.process.cwd() or "/", mode, model)
        settings = arguments.with_trust_of(settings, instance.process.environ())
        return settings._replace(assumed=shown.mode is None or shown.status is Status.WAITING)

    def narrowed(self, settings: Settings, level: Permission) -> Settings:
        from forkmux.agents.gemini import policies

        return policies.narrowed(settings, level)

    def with_limits_of(self, settings: Settings, other: Settings) -> Settings:
        from forkmux.agents.gemini import policies

        return policies.with_limits_of(settings, other, self.home / "policies")

    def check_files(self, settings: Settings) -> None:
        if settings.options:
            from forkmux.agents.gemini import policies

            policies.check(settings)

    def command_for(self, settings: Settings) -> list[str]:
        if not settings.narrowed:
            return super().command_for(settings)
        # The options have what is left of the lists that a provider's command gives.
        repeated = {option.partition("=")[0] for option in settings.options if "=" in option}
        lists = {*self.granting_options, *repeated}
        return self.command_without(self.mode_switches, self.mode_options, lists)

    def draft(self, instance: Instance) -> str | None:
        return _screen(instance.pane).draft

    def deliver(self, instance: Instance, text: str) -> Handover:
        from forkmux.agents.gemini import delivery

        # The space, which is trimmed, keeps Enter from completing a name or continuing a line.
        message = words.guarded(text.lstrip(), instance.process.cwd() or "/") + " "
        return delivery.submit(self, instance, message, self.store)

    def prefill(self, instance: Instance, text: str) -> bool:
        return keyboard.fill(self, instance, words.guarded(text, instance.process.cwd() or "/"))

    # Opening a conversation

    def fork(self, source: Handle, new: NewTranscript, keep: int | None) -> str:
        from forkmux.agents.gemini import resuming

        path = self.store.require(source)
        history = resuming.read(path)
        if not resuming.is_possible(path, history):
            raise no_history(source)
        cut = None if keep is None else history.cut_after(keep)
        written = Handle(files.new_uuid(), new.cwd)
        parents = Project(path.parents[1]).belongings(source.id)
        own = Project(self.store.place_for(written).parents[1]).belongings(written.id)
        note = "\n\n".join(filter(None, [new.note, *keeping.notes(parents, own)]))
        self._save(written, new, writing.copied(path, cut, written, note))
        keeping.keep(parents, own)  # after the transcript, by which a rollback finds them
        return written.id

    def create(self, turns: Sequence[Turn], new: NewTranscript) -> str:
        written = Handle(files.new_uuid(), new.cwd)
        return self._save(written, new, writing.composed(turns, written, new.note))

    def _save(self, written: Handle, new: NewTranscript, lines: Iterable[bytes]) -> str:
        new.claim(written.id)
        with files.replacing(self.store.place_for(written)) as file:
            file.writelines(lines)
        return written.id

    def launch(self, request: LaunchRequest) -> Launch:
        """The prompt is never an argument.

        It would race with the loading of the history, leaving a file for which the next start
        deletes the whole conversation. And it would be sent behind a trust dialog.
        """
        resumed = self._resumable(Handle(request.id, request.cwd)) if request.id else None
        session = resumed or files.new_uuid()
        if project := self.store.project(request.cwd):
            project.rescue()
            keeping.keep(project.belongings(session), project.belongings(session))
        argv = [*self.command_for(request.settings), *arguments.for_settings(request.settings)]
        argv.append(f"--resume={session}" if resumed else f"--session-id={session}")
        env = trust.variables(self.home, self.environ, request, skips_dialog=trust.SKIP in argv)
        if env.get(arguments.TRUST_VARIABLE) == "true" and trust.SKIP not in argv:
            argv.append(trust.SKIP)
        return Launch(argv, session, env)

    def after_start(self, handle: Handle) -> None:
        if project := self.store.project(handle.cwd):
            keeping.put_back(project.belongings(handle.id))

    def _resumable(self, handle: Handle) -> str | None:
        """The id to resume, or None for an empty conversation, whose id would be refused."""
        from forkmux.agents.gemini import resuming

        path = self.store.require(handle)
        history = resuming.read(path)
        if resuming.is_possible(path, history):
            return handle.id
        if not (turns := resuming.taken_back(history)):
            return None
        return self.create(turns, NewTranscript(handle.cwd, Settings(), None, lambda session: None))

    def is_interactive(self, given: Sequence[str]) -> bool:
        return arguments.is_interactive(given)

    # Its store

    def has(self, handle: Handle) -> bool:
        return self.store.locate(handle) is not None

    def stored(self, known: Mapping[str, Handle] = {}) -> Iterator[Stored]:
        return self.store.stored(known)

    def turns(self, handle: Handle) -> list[Turn]:
        from forkmux.agents.gemini import resuming

        return resuming.read(self.store.require(handle)).turns()

    def read_file(self, path: Path) -> list[Turn] | None:
        from forkmux.agents.gemini.transcript import History

        history = History(path)
        return history.turns() if history.recognised else None

    def export(self, handle: Handle, folder: Path) -> None:
        self.store.export(handle, folder)

    def restore(self, handle: Handle, folder: Path) -> None:
        self.store.restore(handle, folder)

    def delete(self, handle: Handle) -> None:
        self.store.delete(handle)

    # Everything else

    def login_state(self) -> Login:
        return account.login_state(self.home, self.environ)

    def ask_once(self, prompt: str, timeout: float) -> str:
        # It cannot be kept from saving, so it runs in an empty folder and is deleted afterwards.
        call = Handle(files.new_uuid(), str(paths.state_dir("gemini", "ask")))
        policy = paths.state_dir("gemini") / "no-tools.toml"
        files.write(policy, _NO_TOOLS)
        argv = [*self.command, f"--session-id={call.id}", f"--policy={policy}", "--skip-trust"]
        argv += ["--extensions=none", "--allowed-mcp-server-names=none", "--output-format=json"]
        try:
            result = programs.run(
                [*argv, "--approval-mode=default", "--model=flash"],
                stdin=words.guarded(prompt, call.cwd).encode(errors="replace"),
                env=self.environ,
                cwd=call.cwd,
                timeout=timeout,
            )
        finally:
            self.store.delete(call)
        if result.code or not (answer := records.parse(result.output).get("response")):
            raise ForkmuxError(
                "Gemini CLI gave no answer.",
                "Check that `gemini -p hello` works.",
                detail=result.complaint,
            )
        return str(answer).strip()

    def features(self, hook: Sequence[str]) -> list[Feature]:
        from forkmux.agents.gemini import extension

        return [extension.feature(self.home, hook)]

    def skills_folder(self) -> Path:
        return self.home / "skills"

    def read_hook(self, payload: Mapping[str, Any]) -> HookCall | None:
        from forkmux.agents.gemini import extension

        return extension.read(payload)

    def hook_reply(self, message: str) -> str:
        from forkmux.agents.gemini import extension

        return extension.reply(message)


def _screen(pane: Pane | None, *, history: bool = False) -> Screen:
    return (
        screen.read(pane.capture(history=history), pane.title) if pane else Screen(Status.UNKNOWN)
    )
