"""The adapter for OpenCode.

A running OpenCode is asked through our plugin (bridge.py) if it has loaded that, and else read
from its pane (screen.py).
"""

import re
import time

from forkmux.agents import Adapter, Handle, Home, Instance, Part, parts
from forkmux.agents.base import Dialog, Handover, Launch, LaunchRequest, Observation, ToolCall
from forkmux.agents.kit import records
from forkmux.agents.kit.terminal import PasteInput
from forkmux.agents.opencode import arguments, bridge, screen, sessions, store
from forkmux.model import Environ, NotFound, printable
from forkmux.model.conversation import Settings, Status
from forkmux.model.verbs import MCP_SERVER
from forkmux.system import processes, waiting

_UNFINDABLE = (
    "Its pane does not tell which conversation it shows. Give that a name of its own with "
    "/rename, or run `forkmux setup` and restart OpenCode."
)
_PICTURE = r"(?i)\s*.+\.(png|jpe?g|gif|webp|avif|svg|pdf)['\"]*\s*"
_PICKUP = 10  # seconds within which OpenCode starts on a prompt that it has stored
_LONGEST_TURN = 24 * 3600


class Launcher(Part, parts.Launcher):
    def launch(self, request: LaunchRequest) -> Launch:
        # `--prompt` is dropped on a resume, and on a fresh start it can be read as a command.
        argv = self.agent.command_for(request.settings)
        if request.id:
            argv.append(f"--session={request.id}")
        env = arguments.variables(request.settings, self.environ)
        return Launch(argv, request.id, env | bridge.variables(self.environ))


class Observer(Part, parts.Observer):
    def observe(self, instance: Instance) -> Observation | None:
        process, pane = instance
        if not arguments.FLAGS.is_interactive(process.argv[1:]):
            return None
        cwd = process.cwd() or "/"
        if link := bridge.find(process):
            return link.observation(cwd)
        shown = _screen(instance)
        if not (pane and shown.drawn):
            starting = pane is not None and "--mini" not in process.argv
            return Observation(None, Status.UNKNOWN, cwd, starting, why_no_id=_UNFINDABLE)
        with store.reading(self.environ) as kept:
            # Without its own title, the pane has whatever an earlier program left.
            title = "" if self.environ.get("OPENCODE_DISABLE_TERMINAL_TITLE") else pane.title
            session = screen.session_shown(kept, title, shown)
            if not (found := session and kept.find(session)):
                empty = title == "OpenCode" and not shown.openings
                why = bridge.NO_MESSAGE if empty else _UNFINDABLE
                moved = empty and bool(arguments.FLAGS.given(process.argv).get("--session"))
                return Observation(None, shown.status, cwd, why_no_id=why, moved=moved)
            idle = shown.status is Status.IDLE
            about_to = idle and kept.prompted_since(found.id, time.time() - _PICKUP)
        return Observation(found.id, Status.BUSY if about_to else shown.status, found.cwd)

    def dialog(self, instance: Instance) -> Dialog | None:
        return screen.dialog_in(instance.pane.capture()) if instance.pane else None

    def caller_id(self, nearest: processes.Process, environ: Environ) -> str | None:
        """Tools are told no id, but the store has each call that is under way."""
        if environ.get("OPENCODE_PID") != str(nearest.pid):
            return None
        link = bridge.find(nearest)
        with store.reading(self.environ) as kept:
            running = kept.running_calls("bash", time.time() - _LONGEST_TURN)
            calls = [(session, given.get("command") or "") for session, given in running]
            if link:
                calls = [call for call in calls if call[0] in link.state.get("working", ())]
            if not link or len({session for session, _ in calls}) > 1:
                line = [processes.myself(), *processes.myself().ancestors()]
                shells = [process.argv for process in line if process.ppid == nearest.pid]
                calls = [call for call in calls if any(call[1] in argv for argv in shells)]
            callers = {kept.root(session) for session, _ in calls}
        return callers.pop() if len(callers) == 1 else None

    def mcp_caller_id(self, nearest: processes.Process, call: ToolCall) -> str | None:
        """A conversation goes on working when the pane shows another, so the store has to tell."""
        link = bridge.find(nearest)
        if link is None:
            return None

        def callers() -> set[str]:
            working = (bridge.find(nearest) or link).state.get("working", ())
            with store.reading(self.environ) as kept:
                calls = kept.running_calls(f"{MCP_SERVER}_{call.name}", nearest.started)
                fitting = (session for session, given in calls if given == call.arguments)
                return {kept.root(session) for session in fitting if session in working}

        # It records the call while it makes it.
        if len(found := waiting.until(callers, _PICKUP) or set()) != 1:
            cause = "forkmux cannot tell which of OpenCode's conversations makes this call."
            raise NotFound(cause, "Try again.")
        return found.pop()

    def crashed(self, pid: int) -> bool:
        return bridge.left_behind(pid)


class SettingsReader(Part, parts.SettingsReader):
    def current(self, handle: Handle | None, instance: Instance | None) -> Settings:
        words = instance.process.argv[1:] if instance else []
        link = bridge.find(instance.process) if instance else None
        if link and link.choice().agent and (not handle or handle.id == link.state.get("id")):
            return arguments.as_settings(link.choice(), words, self.environ)
        chosen = arguments.given(words)._replace(auto=False)
        with store.reading(self.environ) as kept:
            said = kept.last_first(handle.id) if handle else ()
            last = next((info for info in said if info.get("role") == "user"), None)
        if last and last.get("agent") != arguments.NO_AGENT:
            # A name that cannot be read may be that of the narrowest agent.
            recorded = records.name(last.get("agent")) or "plan"
            chosen = arguments.Choice(recorded, arguments.model_of(last))
        # Tab changes the agent, and that is recorded only with the next prompt.
        if instance and not link and (shown := _screen(instance)).agent:
            same = shown.agent.lower() == (chosen.agent or "").lower()
            agent = chosen.agent if same else shown.agent.lower()
            chosen = chosen._replace(agent=agent, auto=shown.auto)
        return arguments.as_settings(chosen, words, self.environ)

    def spelled_out(self, settings: Settings) -> Settings:
        rules = arguments.variables(settings, self.environ)
        return settings.without(arguments.RULES).adding(*(f"{k}={v}" for k, v in rules.items()))


class Input(PasteInput):
    def draft(self, instance: Instance) -> str | None:
        link = bridge.find(instance.process)
        return link.state.get("draft") if link else _screen(instance).draft

    def deliver(self, instance: Instance, text: str) -> Handover:
        if link := bridge.find(instance.process):
            return link.send(text, submit=True)
        return super().deliver(instance, text)

    def prefill(self, instance: Instance, text: str) -> bool:
        if link := bridge.find(instance.process):
            return bool(link.send(self.as_words(instance, text), submit=False))
        return super().prefill(instance, text)

    def as_words(self, instance: Instance, text: str) -> str:
        text = printable(text)
        # A pasted path to a picture becomes an attachment. A long paste is trimmed of spaces.
        is_picture = re.fullmatch(_PICTURE, text[:5000])
        if is_picture or text.startswith("/") or text.strip() in ("exit", "quit", ":q"):
            text = f"\u200b{text}"
        # A final @word opens a completion, which takes the Enter.
        return f"{text} " if re.search(r"@\S*\Z", text[-500:]) else text


ADAPTER = Adapter(
    home=Home("XDG_CONFIG_HOME", ".config", inside="opencode"),
    has_skills=True,
    flags=arguments.FLAGS,
    launcher=Launcher,
    observer=Observer,
    settings=SettingsReader,
    rules=arguments.Rules,
    limits="forkmux.agents.opencode.limits:Limits",
    input=Input,
    history=sessions.Sessions,
    writer=sessions.Sessions,
    archive=sessions.Sessions,
    backend="forkmux.agents.opencode.backend:Backend",
    asker="forkmux.agents.opencode.backend:Backend",
    integration="forkmux.agents.opencode.integration:Integration",
    meter="forkmux.agents.opencode.usage:Meter",
)


def _screen(instance: Instance) -> screen.Screen:
    return screen.parse(instance.pane.capture() if instance.pane else "")
