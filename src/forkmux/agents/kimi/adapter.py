"""The adapter for Kimi Code. It overwrites its own arguments, so its screen has to tell all."""

import re
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from forkmux.agents.base import (
    Agent,
    Handle,
    Handover,
    Instance,
    Launch,
    LaunchRequest,
    Login,
    NewTranscript,
    Observation,
    Stored,
)
from forkmux.agents.kimi import screen, ties, wire
from forkmux.agents.kimi.home import Home, Session, no_history
from forkmux.agents.kit import forms, keyboard
from forkmux.model.conversation import Status
from forkmux.model.errors import ForkmuxError, Unsupported
from forkmux.model.settings import Permission, Settings
from forkmux.model.turns import Turn
from forkmux.system import paths, programs
from forkmux.system.tmux import Pane

_NO_CONVERSATION = {"-h", "--help", "-V", "--version", "-p", "--prompt"}
_SUBCOMMANDS = {
    *("acp", "doctor", "export", "fork", "install-desktop", "login", "migrate", "provider", "rc"),
    *("remote", "server", "session", "update", "upgrade", "vis", "web"),
}
# Ctrl+E ends any earlier cut. Ctrl+K and Ctrl+U then cut up to 50 lines each way, as one piece.
_CUT = "\x05" + "\x0b" * 100 + "\x15" * 100
_PUT_BACK = "\x19"  # Ctrl+Y
_LONGEST_UNFOLDED = 1000  # characters of a paste
_SETTLE = 0.1
_LONGEST_START = 120  # seconds


class Kimi(Agent):
    mode_switches = ("--yolo", "-y", "--auto", "--plan")

    @property
    def home(self) -> Home:
        user = self.environ.get("HOME") or Path.home()
        return Home(Path(self.environ.get("KIMI_CODE_HOME") or Path(user, ".kimi-code")))

    # A running agent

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

    def _session(self, named: str | None, pane: Pane, cwd: str) -> Session | None:
        """By its welcome box or, once that has left the scrollback, by the window's title."""
        if named is None:
            fitting = [s for s in self.home.sessions(cwd) if _has_title(s, pane)]
        else:
            fitting = [s for s in self.home.sessions(cwd) if named and s.id.startswith(named)]
        return fitting[0] if len(fitting) == 1 and fitting[0].wire.exists() else None

    def settings(self, handle: Handle | None, instance: Instance | None) -> Settings:
        if handle and (session := self.home.session(handle)):
            return wire.settings(session.wire)
        planning = instance and instance.pane and screen.read(instance.pane.capture()).planning
        return Settings(permission=Permission.READ_ONLY if planning else Permission.ASK)

    def mode_since(self, handle: Handle, since: float) -> Settings | None:
        session = self.home.session(handle)
        if session is None or session.wire.stat().st_mtime <= since:
            return None
        return wire.settings(session.wire)

    def level_given(self, settings: Settings) -> Permission | None:
        is_mapped = settings.permission is Permission.EDIT and not settings.mode
        return Permission.ASK if is_mapped else settings.permission

    def draft(self, instance: Instance) -> str | None:
        return screen.read(instance.pane.capture()).draft if instance.pane else None

    def deliver(self, instance: Instance, text: str) -> Handover:
        from forkmux.agents.kit import drafts

        # Sending forgets what a folded paste stands for, so such a draft cannot be put back.
        if "[paste #" in (self.draft(instance) or ""):
            return Handover.NOT_NOW
        # The space, which is trimmed, keeps Enter from completing a name or continuing a line.
        message = _as_words(text) + " "
        # Backspaces, since another cut would take the draft's place. A tab is four spaces.
        erase = "\x7f" * min(len(message.replace("\t", "    ")), _LONGEST_UNFOLDED)
        keys = drafts.DraftKeys(_CUT, _PUT_BACK, "press Ctrl+Y", erase, after_enter=_PUT_BACK)
        return drafts.submit(self, instance, message, keys, settle=_SETTLE)

    def prefill(self, instance: Instance, text: str) -> bool:
        return keyboard.fill(self, instance, _as_words(text))

    # Opening a conversation

    def fork(self, source: Handle, new: NewTranscript, keep: int | None) -> str:
        if not self.turns(source):
            raise no_history(source)
        argv = [*self.command_without(self.mode_switches, ()), "fork", "--yes", source.id]
        result = programs.run(argv, env=self.environ, cwd=source.cwd, timeout=120)
        if not (written := re.search(r"Forked to (session_[\w-]+)", result.text)):
            raise ForkmuxError(
                "Kimi Code did not fork the conversation.",
                "Run `forkmux doctor --selftest`.",
                detail=result.complaint,
            )
        new.claim(written[1])
        session = self.home.require(Handle(written[1], source.cwd))
        parent = self.home.require(source)
        notes = [new.note, *ties.cut(parent, session, with_approvals=not new.settings.narrowed)]
        wire.begin_fork(session.wire, _mode(new.settings), "\n\n".join(filter(None, notes)))
        return session.id

    def context_window(self, settings: Settings, cwd: str) -> int | None:
        return self.home.context_window(settings.model, self.environ)

    def launch(self, request: LaunchRequest) -> Launch:
        settings, home = request.settings, self.home
        argv = [*self.command_for(settings), *_flags(settings)]
        if settings.model:
            argv.append(f"--model={settings.model}")
        if request.id:
            argv.append(f"--session={home.require(Handle(request.id, request.cwd)).id}")
        elif settings.permission is not None and _mode(settings) == "manual":
            self._require_manual_default()
        if request.trusted_like and home.trusts(request.trusted_like):
            home.trust(request.cwd)
        return Launch(argv, request.id)

    def _require_manual_default(self) -> None:
        if (default := self.home.config().get("default_permission_mode", "manual")) != "manual":
            raise Unsupported(
                f'Kimi Code is set to start in "{default}" mode, which is wider than the parent.',
                f"Take default_permission_mode out of {paths.short(self.home.folder)}/config.toml,"
                " or pass --dangerously-skip-permissions.",
            )

    def is_interactive(self, arguments: Sequence[str]) -> bool:
        flags = {word.partition("=")[0] for word in arguments}
        return not flags & _NO_CONVERSATION and not _SUBCOMMANDS & set(arguments[:1])

    # Its store

    def has(self, handle: Handle) -> bool:
        return self.home.session(handle) is not None

    def stored(self, known: Mapping[str, Handle] = {}) -> Iterator[Stored]:
        return self.home.stored(known)

    def turns(self, handle: Handle) -> list[Turn]:
        if (turns := wire.read(path := self.home.require(handle).wire)) is None:
            raise forms.UnknownForm(str(path), "it does not start as Kimi Code's transcripts do")
        return turns

    def read_file(self, path: Path) -> list[Turn] | None:
        return wire.read(path)

    # Everything else

    def login_state(self) -> Login:
        return self.home.login_state(self.environ)

    def login_command(self) -> Sequence[str]:
        return (*self.command, "login")

    def skills_folder(self) -> Path:
        return self.home.folder / "skills"


def _as_words(text: str) -> str:
    """A space keeps "!" from starting a shell command. Before "/" it is trimmed too early."""
    if text.lstrip().startswith("/"):
        return wire.JOINER + text
    return f" {text}" if text.startswith("!") else text


def _flags(settings: Settings) -> Sequence[str]:
    mapped = {Permission.READ_ONLY: ["--plan"], Permission.BYPASS: ["--auto"]}
    level = Permission.ASK if settings.permission is None else settings.permission
    return settings.mode or mapped.get(level, [])


def _mode(settings: Settings) -> str:
    return next((mode for mode in wire.LEVELS if f"--{mode}" in _flags(settings)), "manual")


def _has_title(session: Session, pane: Pane) -> bool:
    title = str(session.state().get("title", "")).strip()
    # It is cut at 32 UTF-16 units.
    shown = title.encode("utf-16-le", "replace")[:64].decode("utf-16-le", "ignore")
    return bool(title) and shown.strip() == pane.title.rstrip("\ufffd ")


def _is_replaying(session: Session | None, pane: Pane, started: float) -> bool:
    """It drops what is sent while it draws a resumed history, and sets the title after that."""
    state = session.state() if session else {}
    resumed = state.get("title") and state.get("createdAt", 0) / 1000 < started
    return bool(session and resumed and not _has_title(session, pane))
