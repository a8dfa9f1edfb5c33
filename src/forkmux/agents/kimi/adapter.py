"""The adapter for Kimi Code. It overwrites its own arguments, so its screen has to tell all."""

import re
import time
from collections.abc import Sequence

from forkmux.agents import Adapter, Handle, Home, Instance, Part, parts
from forkmux.agents.base import (
    Claims,
    Dialog,
    Handover,
    Launch,
    LaunchRequest,
    NewTranscript,
    Observation,
)
from forkmux.agents.kimi import home, screen, ties, wire
from forkmux.agents.kimi.arguments import FLAGS
from forkmux.agents.kit import mcp_servers
from forkmux.agents.kit.stores import no_history
from forkmux.agents.kit.terminal import DraftKeys, PasteInput
from forkmux.model import ForkmuxError, Unsupported
from forkmux.model.conversation import Permission, Settings, Status
from forkmux.model.edits import Feature
from forkmux.model.forkmux_words import JOINER
from forkmux.system import paths, tmux

# Ctrl+E ends any earlier cut. Ctrl+K and Ctrl+U then cut up to 50 lines each way, as one piece.
_CUT = "\x05" + "\x0b" * 100 + "\x15" * 100
_PUT_BACK = "\x19"  # Ctrl+Y
_LONGEST_UNFOLDED = 1000  # characters of a paste
_LONGEST_START = 120  # seconds


class Launcher(Part, parts.Launcher):
    def prepare(self, request: LaunchRequest, claims: Claims) -> LaunchRequest:
        own = home.trust_file(self.home, request.cwd)
        origin = request.trusted_like
        if origin and home.trust_file(self.home, origin).exists() and not own.exists():
            claims.file(own)
            home.trust(self.home, request.cwd)
        return request

    def launch(self, request: LaunchRequest) -> Launch:
        argv = self.agent.command_for(request.settings)
        if request.id:
            home.Sessions(self.agent).require(Handle(request.id, request.cwd))
            argv.append(f"--session={request.id}")
        elif request.settings.permission is not None and _mode(request.settings) == "manual":
            self._require_manual_default()
        return Launch(argv, request.id)

    def _require_manual_default(self) -> None:
        default = home.config_in(self.home).get("default_permission_mode", "manual")
        if default != "manual":
            raise Unsupported(
                f'Kimi Code is set to start in "{default}" mode, which is wider than the parent.',
                f"Take default_permission_mode out of {paths.short(self.home)}/config.toml,"
                " or pass --dangerously-skip-permissions.",
            )


class Observer(Part, parts.Observer):
    def observe(self, instance: Instance) -> Observation | None:
        process, pane = instance
        cwd = process.cwd() or "/"
        if pane is None:
            if not process.terminal():
                return None
            return Observation(None, Status.UNKNOWN, cwd, why_no_id="Start it inside tmux.")
        shown = pane.capture()
        status = screen.read(shown).status
        named = screen.named_session(shown)
        if named is None:
            named = screen.named_session(pane.capture(history=True))
        session = self._session(named, pane, cwd)
        young = time.time() - process.started < _LONGEST_START
        if young and (status is Status.UNKNOWN or _is_replaying(session, pane, process.started)):
            why = "It is still starting. If that lasts, run `forkmux doctor --selftest`."
            return Observation(None, Status.UNKNOWN, cwd, starting=True, why_no_id=why)
        if session is None:
            why = "Send it a message first."
            if named is None:
                why = "Its title fits no single session. Give it another with /title."
            return Observation(None, status, cwd, why_no_id=why)
        if status is Status.IDLE and wire.is_working(session.wire, process.started):
            status = Status.BUSY
        return Observation(session.id, status, cwd)

    def dialog(self, instance: Instance) -> Dialog | None:
        return screen.dialog_in(instance.pane.capture()) if instance.pane else None

    def _session(self, named: str | None, pane: tmux.Pane, cwd: str) -> home.Session | None:
        """By its welcome box or, once that has left the scrollback, by the window's title."""
        sessions = home.Sessions(self.agent).in_folder(cwd)
        if named is None:
            fitting = [s for s in sessions if _has_title(s, pane)]
        else:
            fitting = [s for s in sessions if named and s.id.startswith(named)]
        return fitting[0] if len(fitting) == 1 and fitting[0].wire.exists() else None


class SettingsReader(Part, parts.SettingsReader):
    def current(self, handle: Handle | None, instance: Instance | None) -> Settings:
        if handle and (path := home.Sessions(self.agent).locate(handle)):
            return wire.settings(path)
        planning = instance and instance.pane and screen.read(instance.pane.capture()).planning
        return Settings(permission=Permission.READ_ONLY if planning else Permission.ASK)

    def mode_since(self, handle: Handle, since: float) -> Settings | None:
        path = home.Sessions(self.agent).changed_since(handle, since)
        return wire.settings(path) if path else None

    def level_given(self, settings: Settings) -> Permission | None:
        is_mapped = settings.permission is Permission.EDIT and not settings.mode
        return Permission.ASK if is_mapped else settings.permission


class Input(PasteInput):
    settle = 0.1

    def draft(self, instance: Instance) -> str | None:
        return screen.read(instance.pane.capture()).draft if instance.pane else None

    def deliver(self, instance: Instance, text: str) -> Handover:
        # Sending forgets what a folded paste stands for, so such a draft cannot be put back.
        if "[paste #" in (self.draft(instance) or ""):
            return Handover.NOT_NOW
        # The space, which is trimmed, keeps Enter from completing a name or continuing a line.
        message = self.as_words(instance, text) + " "
        # Backspaces, since another cut would take the draft's place. A tab is four spaces.
        erase = "\x7f" * min(len(message.replace("\t", "    ")), _LONGEST_UNFOLDED)
        keys = DraftKeys(_CUT, _PUT_BACK, "press Ctrl+Y", erase, after_enter=_PUT_BACK)
        return self.submit(instance, message, keys)

    def as_words(self, instance: Instance, text: str) -> str:
        """A space keeps "!" from starting a shell command. Before "/" it is trimmed too early."""
        if text.lstrip().startswith("/"):
            return JOINER + text
        return f" {text}" if text.startswith("!") else text


class Forker(Part, parts.Forker):
    def fork(self, source: Handle, new: NewTranscript, keep: int | None) -> str:
        sessions = home.Sessions(self.agent)
        if not sessions.turns(source):
            raise no_history(self.agent.spec, source.id)
        argv = [*self.agent.command_without(FLAGS.mode_flags), "fork", "--yes", source.id]
        result = self.run(argv, cwd=source.cwd)
        if not (written := re.search(r"Forked to (session_[\w-]+)", result.text)):
            cause = "Kimi Code did not fork the conversation."
            raise ForkmuxError(cause, "Run `forkmux doctor --selftest`.", detail=result.complaint)
        new.claim(written[1])
        session = sessions.session(Handle(written[1], source.cwd))
        parent = sessions.session(source)
        notes = ties.cut(parent, session, with_approvals=not new.settings.narrowed)
        may_plan = new.settings.permission in (None, Permission.READ_ONLY)
        note = new.with_notes(*notes).note
        wire.begin_fork(session.wire, _mode(new.settings), note, may_plan=may_plan)
        return session.id


class Integration(Part, parts.Integration):
    def mcp_server(self, command: Sequence[str]) -> Feature:
        entry = mcp_servers.program(command)
        return mcp_servers.feature("Kimi Code", self.home / "mcp.json", "mcpServers", entry)


ADAPTER = Adapter(
    home=Home("KIMI_CODE_HOME", ".kimi-code"),
    has_skills=True,
    flags=FLAGS,
    launcher=Launcher,
    observer=Observer,
    settings=SettingsReader,
    input=Input,
    history=home.Sessions,
    forker=Forker,
    backend=home.Backend,
    integration=Integration,
    meter="forkmux.agents.kimi.usage:Meter",
)


def _mode(settings: Settings) -> str:
    return next((mode for mode in wire.LEVELS if f"--{mode}" in FLAGS.mode_of(settings)), "manual")


def _has_title(session: home.Session, pane: tmux.Pane) -> bool:
    title = str(session.state().get("title", "")).strip()
    # It is cut at 32 UTF-16 units.
    shown = title.encode("utf-16-le", "replace")[:64].decode("utf-16-le", "ignore")
    return bool(title) and shown.strip() == pane.title.rstrip("\ufffd ")


def _is_replaying(session: home.Session | None, pane: tmux.Pane, started: float) -> bool:
    """It drops what is sent while it draws a resumed history, and sets the title after that."""
    state = session.state() if session else {}
    resumed = state.get("title") and state.get("createdAt", 0) / 1000 < started
    return bool(session and resumed and not _has_title(session, pane))
