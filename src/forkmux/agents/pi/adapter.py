"""The adapter for Pi.

A running Pi is asked through our extension (bridge.py) if it has loaded that, and else read from
its pane (screen.py).
"""

import os
import time
from pathlib import Path

from forkmux.agents import Adapter, Handle, Home, Instance, Part, parts
from forkmux.agents.base import Dialog, Handover, Launch, LaunchRequest, Observation
from forkmux.agents.kit import records
from forkmux.agents.kit.terminal import PasteInput
from forkmux.agents.pi import arguments, bridge, screen, transcript
from forkmux.agents.pi.store import Store
from forkmux.model import Environ, printable
from forkmux.model.conversation import Permission, Settings, Status
from forkmux.model.forkmux_words import JOINER
from forkmux.system import files
from forkmux.system.processes import Process

_UNFINDABLE = (
    "Its pane does not tell which conversation it shows. Send it a message first, or run "
    "`forkmux setup` and type /reload in Pi."
)
_LONGEST_START = 60  # seconds
_OWN_OPTION = f"--extension={bridge.EXTENSION}"


class Launcher(Part, parts.Launcher):
    def launch(self, request: LaunchRequest) -> Launch:
        """The prompt goes through the extension, as an argument could name a file or a command."""
        settings = request.settings.adding(_OWN_OPTION)
        is_decided = settings.given("--approve", "--no-approve")
        if not is_decided and self._inherits_trust(request):
            settings = settings.adding("--approve")
        argv = arguments.separated(self.agent.command_for(settings))
        if request.id:
            path = Store(self.agent).require(Handle(request.id, request.cwd))
            return Launch([*argv, "--session", str(path)], request.id)
        fresh = files.new_uuid()
        return Launch([*argv, "--session-id", fresh], fresh)

    def _inherits_trust(self, request: LaunchRequest) -> bool:
        """For a worktree that has no answer of its own. The nearest folder's answer counts."""
        answers = records.load(self.home / "trust.json")

        def answer(folder: str) -> object:
            real = Path(os.path.realpath(folder))
            given = (answers.get(str(above)) for above in (real, *real.parents))
            return next((one for one in given if one is not None), None)

        origin = request.trusted_like
        return bool(origin and answer(origin) is True and answer(request.cwd) is None)


class Observer(Part, parts.Observer):
    def observe(self, instance: Instance) -> Observation | None:
        process, pane = instance
        state, cwd = bridge.state_of(process, self.environ), process.cwd() or "/"
        if "id" in state:
            seen = Observation(state["id"], Status(state["status"]), state["cwd"])
            return seen if state["mode"] == "tui" else None
        if not process.terminal():
            return None
        shown = pane.capture() if pane else ""
        status = screen.read(shown).status
        if status is Status.WAITING and state:  # it asks whether to trust the folder
            return Observation(None, status, cwd, why_no_id="Answer its question first.")
        is_young = pane is not None and time.time() - process.started < _LONGEST_START
        if state or (is_young and status is Status.UNKNOWN):
            return Observation(None, Status.UNKNOWN, cwd, True, why_no_id="It is still starting.")
        store = Store(self.agent)
        path = screen.session_shown(shown, store.in_folder(cwd), process.started) if pane else None
        if handle := path and store.identify(path):
            return Observation(handle.id, status, handle.cwd)
        return Observation(None, status, cwd, why_no_id=_UNFINDABLE)

    def dialog(self, instance: Instance) -> Dialog | None:
        asked = bridge.state_of(instance.process, self.environ).get("dialog")
        asked = asked or _screen(instance).question
        return Dialog(" ".join(asked.split())) if asked else None

    def caller_id(self, nearest: Process, environ: Environ) -> str | None:
        """A command that is typed after `!` gets no id, but may have that of a Pi further out."""
        named = environ.get("PI_SESSION_ID")
        return None if named == nearest.environ().get("PI_SESSION_ID") else named

    def crashed(self, pid: int) -> bool:
        return bridge.file_of(pid, self.environ).exists()


class SettingsReader(Part, parts.SettingsReader):
    def current(self, handle: Handle | None, instance: Instance | None) -> Settings:
        state = bridge.state_of(instance.process, self.environ) if instance else {}
        if instance and "id" in state:
            cwd = instance.process.cwd() or state["cwd"]
            now = arguments.as_settings(state["arguments"], state["tools"], state.get("model"), cwd)
            return now._replace(options=tuple(o for o in now.options if o != _OWN_OPTION))
        path = Store(self.agent).locate(handle) if handle else None
        branch = transcript.live_branch(path) if path else []
        tools, model = transcript.tools(branch), transcript.model(branch)
        if tools is None:
            return Settings(model, Permission.READ_ONLY, assumed=True)
        return arguments.with_only(tools, model)

    def level_given(self, settings: Settings) -> Permission | None:
        if settings.mode or settings.permission in (None, Permission.BYPASS):
            return settings.permission
        return Permission.READ_ONLY


class Input(PasteInput):
    def draft(self, instance: Instance) -> str | None:
        if state := bridge.state_of(instance.process, self.environ):
            return state.get("draft")
        return _screen(instance).draft

    def deliver(self, instance: Instance, text: str) -> Handover:
        if not bridge.state_of(instance.process, self.environ):
            return super().deliver(instance, text)
        is_taken = self._hand_over(instance, "send", text)
        return Handover.DONE if is_taken else Handover.NOT_NOW

    def prefill(self, instance: Instance, text: str) -> bool:
        if not bridge.state_of(instance.process, self.environ):
            return super().prefill(instance, text)
        words = self.as_words(instance, text)
        return self.draft(instance) == "" and self._hand_over(instance, "fill", words)

    def as_words(self, instance: Instance, text: str) -> str:
        """Pi trims the text before it looks for a command. Enter after a backslash adds a line."""
        text = printable(text)
        if text.lstrip().startswith(("!", "/")):
            text = JOINER + text
        return f"{text} " if text.endswith("\\") else text

    def _hand_over(self, instance: Instance, kind: str, text: str) -> bool:
        is_ready = bridge.state_of(instance.process, self.environ).get("status") == Status.IDLE
        return is_ready and bridge.hand_over(instance.process, self.environ, kind, text)


ADAPTER = Adapter(
    home=Home("PI_CODING_AGENT_DIR", ".pi/agent", expands_tilde=True),
    has_skills=True,
    flags=arguments.FLAGS,
    launcher=Launcher,
    observer=Observer,
    settings=SettingsReader,
    rules=arguments.Rules,
    input=Input,
    history=Store,
    writer=Store,
    archive=Store,
    backend="forkmux.agents.pi.backend:Backend",
    asker="forkmux.agents.pi.backend:Backend",
    integration=bridge.Integration,
    meter="forkmux.agents.pi.usage:Meter",
)


def _screen(instance: Instance) -> screen.Screen:
    return screen.read(instance.pane.capture() if instance.pane else "")
