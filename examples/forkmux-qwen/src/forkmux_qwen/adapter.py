"""The adapter for Qwen Code: how it starts, how it is found, and the list of its parts."""

from forkmux.agents import Adapter, Handle, Home, Instance, Part, parts
from forkmux.agents.base import Dialog, Launch, LaunchRequest, Observation
from forkmux.agents.kit import records
from forkmux.model import Environ
from forkmux.model.conversation import Settings, Status
from forkmux.system import processes
from forkmux.system.files import new_uuid
from forkmux_qwen import arguments, screen
from forkmux_qwen.arguments import FLAGS
from forkmux_qwen.backend import Backend
from forkmux_qwen.hooks import Integration
from forkmux_qwen.sending import Input
from forkmux_qwen.store import Store


class Launcher(Part, parts.Launcher):
    def launch(self, request: LaunchRequest) -> Launch:
        """The prompt is no argument, since `-i /clear` would run the command."""
        session = request.id or new_uuid()
        opening = f"--resume={session}" if request.id else f"--session-id={session}"
        return Launch([*self.agent.command_for(request.settings), opening], session)


class Observer(Part, parts.Observer):
    def observe(self, instance: Instance) -> Observation | None:
        process = instance.process
        if not FLAGS.is_interactive(arguments.of_process(process)):
            return None
        status, cwd = screen.of(instance).status, process.cwd() or "/"
        if entry := self._registration(process):
            return Observation(entry["sessionId"], status, entry["cwd"])
        if not process.terminal():
            return None
        is_starting = status is not Status.WAITING
        return Observation(None, status, cwd, starting=is_starting, why_no_id="Let it start.")

    def dialog(self, instance: Instance) -> Dialog | None:
        return screen.dialog_in(instance.pane.capture()) if instance.pane else None

    def caller_id(self, nearest: processes.Process, environ: Environ) -> str | None:
        return environ.get("QWEN_CODE_SESSION_ID")

    def _registration(self, launcher: processes.Process) -> records.Record | None:
        """`qwen` starts itself twice more, and the innermost process writes sessions/PID.json."""
        for entry in map(records.load, self.home.glob("sessions/*.json")):
            writer = processes.find(entry["pid"]) if entry.get("kind") == "tui" else None
            # A process that was killed leaves its file, and another may have its pid now.
            if writer and entry["startedAt"] / 1000 > writer.started - 2:
                line = [writer, *writer.ancestors()[:2]]
                if launcher.pid in [process.pid for process in line]:
                    return entry
        return None


class SettingsReader(Part, parts.SettingsReader):
    def current(self, handle: Handle | None, instance: Instance | None) -> Settings:
        path = Store(self.agent).locate(handle) if handle else None
        reply = records.last(path, b'"type":"assistant"') if path else {}
        model = records.name(reply.get("model")) or None
        if instance is None:
            return Settings(model)
        argv = arguments.of_process(instance.process)
        is_new = (records.seconds(reply.get("timestamp")) or 0) > instance.process.started
        # Shift+Tab is recorded nowhere. If the screen hides the mode, it may be the narrowest.
        mode = screen.of(instance).mode
        return arguments.in_mode(mode or "plan")._replace(
            model=model if is_new else FLAGS.given(argv).get("--model"),
            options=arguments.inherited(argv),
            assumed=mode is None,
        )


ADAPTER = Adapter(
    home=Home("QWEN_HOME", ".qwen", expands_tilde=True),
    has_skills=True,
    flags=FLAGS,
    launcher=Launcher,
    observer=Observer,
    settings=SettingsReader,
    rules=arguments.Rules,
    input=Input,
    history=Store,
    writer=Store,
    archive=Store,
    backend=Backend,
    asker=Backend,
    integration=Integration,
)
