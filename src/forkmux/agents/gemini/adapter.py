"""The adapter for Gemini CLI."""

import time

from forkmux.agents import Adapter, Handle, Home, Instance, Part, parts
from forkmux.agents.base import Claims, Dialog, Launch, LaunchRequest, Observation
from forkmux.agents.gemini import arguments, identity, keeping, screen, trust, writing
from forkmux.agents.gemini.store import Store
from forkmux.model.conversation import Settings, Status
from forkmux.system import files

_LONGEST_START = 120  # seconds
_WHY_NO_ID = (
    "Send it a message first. After `forkmux setup` and a restart, it is found without one."
)


class Launcher(Part, parts.Launcher):
    def prepare(self, request: LaunchRequest, claims: Claims) -> LaunchRequest:
        """A rollback keeps what was rescued and kept: the start may have deleted the originals."""
        store = writing.Writer(self.agent)
        session = store.resumable(Handle(request.id, request.cwd), claims) if request.id else None
        if project := store.project(request.cwd):
            project.rescue()
            own = project.belongings(session or "")
            keeping.keep(own, own)
        return request._replace(id=session)

    def launch(self, request: LaunchRequest) -> Launch:
        """The prompt is never an argument.

        It would race with the loading of the history, leaving a file for which the next start
        deletes the whole conversation. And it would be sent behind a trust dialog.
        """
        settings, session = request.settings, request.id or files.new_uuid()
        # The options have what is left of the lists that a provider's command gives.
        lists = {option.partition("=")[0] for option in settings.options if "=" in option}
        argv = self.agent.command_for(settings, lists)
        argv.append(f"--resume={session}" if request.id else f"--session-id={session}")
        env = trust.variables(self.home, self.environ, request, skips_dialog=trust.SKIP in argv)
        if env.get(arguments.TRUST_VARIABLE) == "true" and trust.SKIP not in argv:
            argv.append(trust.SKIP)
        return Launch(argv, session, env)

    def after_start(self, handle: Handle) -> None:
        if project := Store(self.agent).project(handle.cwd):
            keeping.put_back(project.belongings(handle.id))


class Observer(Part, parts.Observer, parts.SettingsReader):
    def observe(self, instance: Instance) -> Observation | None:
        process, pane = instance
        given, cwd = arguments.of_process(process.argv), process.cwd() or "/"
        if not arguments.FLAGS.is_interactive(given):
            return None
        shown, project = screen.of(pane), Store(self.agent).project(cwd)
        if shown.status is Status.WAITING:
            shown = screen.of(pane)  # half drawn, it can end in some other frame than a dialog's

        def prompts() -> list[str]:
            in_view = screen.prompts(shown.above)
            return in_view or screen.prompts(screen.of(pane, history=True).above)

        found, moved = identity.identify(process, project, arguments.session(given), prompts)
        why = None if found else _WHY_NO_ID
        began, typed = process.started, project.typed() if project else []
        used = moved or any(entry.first_id == found and entry.time > began for entry in typed)
        if pane and not used and (shown.restarted or time.time() - began < _LONGEST_START):
            # The input box comes before the history, and a prompt sent in between is lost.
            resuming = shown.status is Status.IDLE and "--resume" in arguments.FLAGS.given(given)
            if shown.status is Status.UNKNOWN or (resuming and not prompts()):
                return Observation(found, Status.UNKNOWN, cwd, starting=True, why_no_id=why)
        return Observation(found, shown.status, cwd, why_no_id=why, moved=moved)

    def dialog(self, instance: Instance) -> Dialog | None:
        return screen.dialog_in(instance.pane.capture()) if instance.pane else None

    def current(self, handle: Handle | None, instance: Instance | None) -> Settings:
        if instance is None:
            return Settings()  # the transcript has neither
        given, shown = arguments.of_process(instance.process.argv), screen.of(instance.pane)
        # Shift+Tab is recorded nowhere. If the screen hides the mode, it may be the narrowest.
        mode = shown.mode or "plan"
        if not instance.pane and arguments.starting_mode(given) != "plan":
            mode = "default"
        model = shown.model or arguments.FLAGS.given(given).get("--model")
        settings = arguments.inherited(given, instance.process.cwd() or "/", mode, model)
        settings = arguments.with_trust_of(settings, instance.process.environ())
        return settings._replace(assumed=shown.mode is None or shown.status is Status.WAITING)


ADAPTER = Adapter(
    home=Home("GEMINI_CLI_HOME", "", inside=".gemini"),
    has_skills=True,
    flags=arguments.FLAGS,
    launcher=Launcher,
    observer=Observer,
    settings=Observer,
    rules="forkmux.agents.gemini.policies:Rules",
    limits="forkmux.agents.gemini.limits:Limits",
    input="forkmux.agents.gemini.screen:Input",
    history=Store,
    writer="forkmux.agents.gemini.writing:Writer",
    archive=Store,
    backend="forkmux.agents.gemini.backend:Backend",
    asker="forkmux.agents.gemini.backend:Backend",
    integration="forkmux.agents.gemini.extension:Integration",
    meter="forkmux.agents.gemini.usage:Meter",
)
