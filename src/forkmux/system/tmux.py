"""A tmux server and its panes. Users' text reaches tmux only through this module."""

import os
import re
import shlex
from collections.abc import Sequence
from typing import Any

from forkmux.model import Environ, ForkmuxError, NamedTuple, printable
from forkmux.system import files, processes, programs
from forkmux.system.programs import Argv

# Our tag is the run's id in the pane's start command. Unlike a pane option it is there from the
# first instant, and it goes if the pane is respawned with something else.
_TAG = r"(?s)forkmux\.runtime\.supervisor .*/launch/([0-9a-f]{12})"
_FIELDS = (
    "pane_id pane_pid session_id session_name window_id window_panes window_layout pane_dead "
    "pane_in_mode window_active window_active_clients window_activity window_last_flag "
    "window_zoomed_flag pane_active pane_width pane_height allow-set-title pane_title "
    "pane_start_command"
)
_NO_SERVER = ("no server running", "error connecting to", "server exited", "no current target")
# What a client says when the server is of a version that it cannot talk to.
_MISMATCH = ("server exited unexpectedly", "protocol version mismatch", "server version is too old")
_SHOW_ALIASES = ("show-options", "-sv", "command-alias")

# What has been learnt about each server, by its socket.
_programs: dict[str, str] = {}  # the tmux that can talk to it, if that on PATH cannot
_aliases: dict[str, set[str]] = {}  # the names to which `command-alias` gives another meaning


class TmuxError(ForkmuxError):
    def __init__(self, complaint: str) -> None:
        super().__init__(f"tmux failed: {complaint}", "Run `forkmux doctor` to check tmux.")
        self.complaint = complaint

    @property
    def target_is_gone(self) -> bool:
        """A pane can close at any moment, and take its window, session and server with it."""
        return self.complaint.startswith((*_NO_SERVER, "can't find"))


class Client(NamedTuple):
    name: str
    session: str
    window: str
    pane: str


class _Template:
    """A format for rows. Values can hold anything, and a user's hook may print among them."""

    def __init__(self, fields: Sequence[str]) -> None:
        self.mark = f"<{files.new_id()}>"
        values = self.mark.join(f"#{{{field}}}" for field in fields)
        self.text = f"{self.mark}$a{self.mark}{values}{self.mark}."
        self._width = len(fields) + 2

    def read(self, printed: str) -> list[list[str]]:
        pieces = printed.split(self.mark)[1:]
        if pieces and pieces[0] != "$a":  # tmux 3.4 escapes what looks like a variable
            pieces = [re.sub(r"\\(?=\$[A-Za-z_{])", "", piece) for piece in pieces]
        starts = range(0, len(pieces), self._width)
        return [pieces[start + 1 : start + self._width - 1] for start in starts]


class Server(NamedTuple):
    socket: str

    @property
    def program(self) -> str:
        return _programs.get(self.socket, "tmux")

    def spelling(self, name: str) -> str:
        """An alias takes over only the exact name, and tmux accepts the start of a name too."""
        return name[:-1] if name in _aliases.get(self.socket, ()) else name

    def argv(self, *commands: Argv) -> list[str]:
        # Without -u, tmux prints anything but ASCII as "_" under LANG=C.
        words = [self.program, "-u", "-S", self.socket]
        for number, (name, *arguments) in enumerate(commands):
            if number > 0:
                words.append(";")
            words.append(self.spelling(name))
            # An argument's final semicolon would end the command.
            words += [word[:-1] + "\\;" if word.endswith(";") else word for word in arguments]
        return words

    def run(self, *commands: Argv, **options: Any) -> programs.Result:
        """One call, with the options of `programs.run`. tmux stops at the first that fails."""
        result = programs.run(self.argv(*commands), **options)
        if result.code and result.complaint.startswith(_MISMATCH) and self.program == "tmux":
            from forkmux.system import tmux_versions

            if program := tmux_versions.program_of(self.socket):
                _programs[self.socket] = program
                return programs.run(self.argv(*commands), **options)
        return result

    def chain(self, *commands: Argv, **options: Any) -> str:
        """What the commands print. Raises if one fails, and not if only a user's hook does."""
        done = f"<{files.new_id()}>"
        # A hook that fails sets the exit code too, but it does not stop the chain. Neither does a
        # mistake in a sourced file, which counts.
        if all(command[0] != "source-file" for command in commands):
            commands = (*commands, ["display-message", "-p", done])
        result = self.run(*commands, **options)
        printed, finished, _ = result.text.partition(done)
        if result.code and not finished:
            raise TmuxError(result.complaint)
        return printed

    def call(self, *command: str) -> str:
        return self.chain(command)

    def rows(self, command: Argv, fields: Sequence[str]) -> list[list[str]]:
        """The named formats from a `list-` command. No server, or no such target, gives none."""
        if not os.path.exists(self.socket):
            return []
        template = _Template(fields)
        listing = [*command, "-F", template.text]
        try:
            if self.socket in _aliases:
                return template.read(self.chain(listing))
            # Whatever acts on a server has listed something first, so this costs no extra call.
            printed = self.chain(_SHOW_ALIASES, listing)
        except TmuxError as error:
            if error.target_is_gone:
                return []
            raise
        lines = printed.partition(template.mark)[0].splitlines()
        _aliases[self.socket] = {line.partition("=")[0] for line in lines}
        if command[0] in _aliases[self.socket]:
            return self.rows(command, fields)
        return template.read(printed)

    def panes(self, window_of: str | None = None) -> "list[Pane]":
        """Every pane, or those that share a window with the target."""
        scope = ["-t", window_of] if window_of else ["-a"]
        # Grouped sessions list a pane once for each session.
        found: dict[str, Pane] = {}
        for row in self.rows(["list-panes", *scope], _FIELDS.split()):
            if (pane := self._pane(row)).id not in found or pane.on_screen:
                found[pane.id] = pane
        return list(found.values())

    def pane(self, pane_id: str) -> "Pane | None":
        return next((pane for pane in self.panes(pane_id) if pane.id == pane_id), None)

    def folder_of(self, pane_id: str) -> str | None:
        """Where the program in a pane's foreground works."""
        rows = self.rows(["list-panes", "-t", pane_id], ["pane_id", "pane_current_path"])
        return dict(rows).get(pane_id)

    def create(self, command: Argv, argv: Argv, after: Sequence[Argv] = (), **given: Any) -> "Pane":
        """Run `split-window`, `new-window` or `new-session` on a program of two words or more.

        `given` may have `env` and `cwd`. Unlike `-c`, `cwd` is never read as a format.
        """
        os.makedirs(os.path.dirname(self.socket), mode=0o700, exist_ok=True)
        template = _Template(_FIELDS.split())
        making = [*command, "-P", "-F", template.text, "--", *argv]
        if made := template.read(self.chain(making, *after, **given)):
            return self._pane(made[0])
        raise TmuxError(f"{command[0]} made no pane")

    def sessions(self) -> dict[str, str]:
        """Session ids by name."""
        return dict(self.rows(["list-sessions"], ["session_name", "session_id"]))

    def clients(self) -> list[Client]:
        """Attached clients, the one used last first."""
        fields = ["client_activity", "client_name", "session_id", "window_id", "pane_id"]
        rows = sorted(self.rows(["list-clients"], fields), key=lambda row: -int(row[0] or 0))
        return [Client(name, session, window, pane) for _, name, session, window, pane in rows]

    def tell(self, text: str) -> None:
        """Show a line in the status bar of every client."""
        line = literal(" ".join(printable(text).split()).replace("#[", "# [")).replace("%", "%%")
        for client in self.clients():
            # tmux 3.2 misreads `-c`. A client is a valid target too.
            self.call("display-message", "-d", "4000", "-t", f"{client.name}:", "--", line[:1000])

    def _pane(self, values: Sequence[str]) -> "Pane":
        row = dict(zip(_FIELDS.split(), values, strict=True))
        start, zoomed = row["pane_start_command"], row["window_zoomed_flag"] == "1"
        tag = re.search(_TAG, start) if "forkmux" in start else None
        on_screen = row["window_active"] == "1" and row["window_active_clients"] != "0"
        return Pane(
            server=self,
            id=row["pane_id"],
            pid=int(row["pane_pid"] or 0),
            session=row["session_id"],
            session_name=row["session_name"],
            window=row["window_id"],
            window_panes=int(row["window_panes"]),
            layout=row["window_layout"],
            dead=row["pane_dead"] == "1",
            in_mode=row["pane_in_mode"] != "0",
            on_screen=on_screen,
            last_active=int(row["window_activity"] or 0),
            was_last_seen=row["window_last_flag"] == "1",
            zoomed=zoomed,
            in_sight=on_screen and (not zoomed or row["pane_active"] == "1"),
            title=row["pane_title"],
            run=tag[1] if tag else None,
            width=int(row["pane_width"]),
            height=int(row["pane_height"]),
            start_command=start,
            takes_title=row["allow-set-title"] != "0",
        )


# It comes after Server, since a field's type in quotes would be compiled at every start.
class Pane(NamedTuple):
    server: Server
    id: str
    pid: int  # from tmux 3.8, 0 once it is dead
    session: str  # its id, such as $3, which is an exact target
    session_name: str
    window: str
    window_panes: int
    layout: str
    dead: bool
    in_mode: bool
    on_screen: bool  # some client shows its window
    last_active: int  # when its window last had output or was selected, in epoch seconds
    was_last_seen: bool  # its window is the one that `last-window` goes to
    zoomed: bool  # some pane of its window is
    in_sight: bool  # it is on screen, and no zoomed pane hides it
    title: str
    run: str | None  # set if forkmux opened it
    width: int = 0
    height: int = 0
    start_command: str = ""
    takes_title: bool = True  # its program may set the title

    def fresh(self) -> "Pane | None":
        """This pane as it is now, or None if it is gone."""
        panes = self.server.panes(self.id)
        return next((p for p in panes if p.id == self.id and p.pid in (self.pid, 0)), None)

    def attach_argv(self) -> list[str]:
        from forkmux.system import tmux_versions

        socket = [] if self.server == default() else ["-S", self.server.socket]
        # tmux prefers a whole name to a longer one, and zsh would expand the = that insists on it.
        plain = self.session_name and self.session_name == label(self.session_name)
        target = self.session_name if plain else self.session
        program = tmux_versions.for_attaching(self.pid)
        return [program, *socket, self.server.spelling("attach"), "-t", target]

    def attach_command(self) -> str:
        return shlex.join(self.attach_argv())

    def capture(self, *, history: bool = False, styles: bool = False) -> str:
        """What it shows: nothing, once closed. `history` adds the scrollback and unwraps lines."""
        flags = ["-J", "-S", "-"] if history else []
        if styles:
            flags.append("-e")
        try:
            return self.server.call("capture-pane", "-p", *flags, "-t", self.id)
        except TmuxError as error:
            if error.target_is_gone:
                return ""
            raise

    def paste(self, text: str) -> None:
        """A bracketed paste. Control characters, which could end it early, become pictures."""
        self._feed(printable(text).encode(), "-p")

    def press(self, key: str) -> None:
        """Send a key's bytes, such as "\\r". `send-keys` would copy them to synchronized panes."""
        # From 3.7, tmux escapes the control characters of a buffer, but never the separator that
        # it puts for a newline. The flag that turns the escaping off is refused before 3.7.
        separator = "".join(f"\\{byte:03o}" for byte in key.encode())
        self._feed(b"\n", f'-s "{separator}"')

    def _feed(self, data: bytes, flags: str) -> None:
        buffer, spelling = f"forkmux-{files.new_id()}", self.server.spelling
        discard = f"{spelling('delete-buffer')} -b {buffer}"
        paste = f"{spelling('paste-buffer')} -d {flags} -b {buffer} -t {self.id}"
        self.server.chain(
            # In copy-mode a paste loses its brackets.
            ["copy-mode", "-q", "-t", self.id],
            ["load-buffer", "-b", buffer, "-"],
            # tmux 3.2 and 3.3 crash on a paste into a dead pane.
            ["if-shell", "-F", "-t", self.id, "#{pane_dead}", discard, paste],
            stdin=data,
        )


def server_in(environ: Environ) -> Server | None:
    """The server that a process with this environment runs inside."""
    socket, *numbers = environ.get("TMUX", "").rsplit(",", 2)
    if socket and not os.path.isabs(socket) and numbers and numbers[0].isdigit():
        # `tmux -S ./socket` names it from the folder that the server was started in.
        server = processes.find(int(numbers[0]))
        socket = os.path.normpath(os.path.join((server and server.cwd()) or "", socket))
    return Server(socket) if socket else None


def default(environ: Environ = os.environ) -> Server:
    folder = os.path.realpath(environ.get("TMUX_TMPDIR") or "/tmp")
    return Server(f"{folder}/tmux-{os.getuid()}/default")


def current(environ: Environ = os.environ) -> Server:
    """The server that a bare `tmux` would reach from here."""
    return server_in(environ) or default(environ)


def literal(text: str) -> str:
    """Text for an argument that tmux expands as a format, such as `-n`, `-s` or a title."""
    return re.sub(r"#+(?![#\[])", lambda hashes: hashes[0] * 2, text)


def label(name: str) -> str:
    """A name for a window or session that every tmux keeps as it is, and shows as text."""
    return re.sub(r"[^\w @+,=()-]", "_", name)
