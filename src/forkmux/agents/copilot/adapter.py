"""The adapter for GitHub Copilot CLI."""

from forkmux.agents import Adapter, Handle, Home, Part, parts
from forkmux.agents.base import LONGEST_ARGUMENT, Claims, Launch, LaunchRequest, NewTranscript
from forkmux.agents.copilot import arguments, events, live, screen, sessions, words
from forkmux.agents.copilot.arguments import ALL, FLAGS
from forkmux.agents.kit import records
from forkmux.model import printable
from forkmux.model.conversation import Settings
from forkmux.system import files

_ASK_AGAIN = {"allowAllPermissions": False, "allowAllPermissionMode": "off"}


class Launcher(Part, parts.Launcher):
    def prepare(self, request: LaunchRequest, claims: Claims) -> LaunchRequest:
        """No flag turns off Allow All or Assisted, which a session or a setting may have on."""
        store = sessions.Sessions(self.agent)
        if not _must_ask(request.settings):
            return request
        if request.id is None:  # `defaultPermissionMode` does not apply to a resumed session
            empty = NewTranscript(request.cwd, request.settings, None, claims.transcript)
            return request._replace(id=store.create([], empty))
        path = store.require(Handle(request.id, request.cwd))
        change = records.inside(events.latest(path, "session.permissions_changed"), "data")
        if change and change.get("allowAllPermissionMode") != "off":
            with path.open("ab") as file:
                file.write(b"" if files.tail(path, 1) == b"\n" else b"\n")
                file.write(records.line(sessions.event("session.permissions_changed", _ASK_AGAIN)))
        return request

    def launch(self, request: LaunchRequest) -> Launch:
        session = request.id or files.new_uuid()
        argv = self.agent.command_for(request.settings)
        # Without -C, a resumed session goes back to the folder in which it last ran.
        argv += ["-C", request.cwd, f"--{'resume' if request.id else 'session-id'}={session}"]
        prompt = words.guarded(printable(request.prompt or ""), request.cwd, self.home)
        if takes_prompt := 0 < len(prompt.encode()) <= LONGEST_ARGUMENT:
            argv.append(f"--interactive={prompt}")
        is_overridden = _must_ask(request.settings) and arguments.ALL_VARIABLE in self.environ
        env = {arguments.ALL_VARIABLE: "false"} if is_overridden else {}
        return Launch(argv, session, env, took_text=takes_prompt)


def _must_ask(settings: Settings) -> bool:
    return settings.permission is not None and ALL not in FLAGS.mode_of(settings)


ADAPTER = Adapter(
    home=Home("COPILOT_HOME", ".copilot"),
    has_skills=True,
    flags=FLAGS,
    launcher=Launcher,
    observer=live.Observer,
    settings=arguments.SettingsReader,
    rules=arguments.Rules,
    input=screen.Input,
    history=sessions.Sessions,
    writer=sessions.Sessions,
    archive=sessions.Sessions,
    backend="forkmux.agents.copilot.backend:Backend",
    asker="forkmux.agents.copilot.backend:Backend",
    integration="forkmux.agents.copilot.hooks:Integration",
    meter="forkmux.agents.copilot.usage:Meter",
)
