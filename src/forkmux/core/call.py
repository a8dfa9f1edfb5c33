"""Who is asking, and from where. Workflows learn that here, and never from their own process."""

import os
from collections.abc import Callable
from enum import StrEnum
from types import MappingProxyType

from forkmux.model import Environ, NamedTuple
from forkmux.system import tmux
from forkmux.system.tmux import Server


class EventKind(StrEnum):
    PROGRESS = "progress"  # of no interest once the work has ended
    NOTICE = "notice"
    WARNING = "warning"  # something is not as the user would expect, and the work goes on


class Event(NamedTuple):
    kind: EventKind
    text: str

    def __str__(self) -> str:
        return f"Warning: {self.text}" if self.kind is EventKind.WARNING else self.text


class Question(NamedTuple):
    text: str
    lines: tuple[str, ...] = ()  # what it is about, such as what would be lost


class Call(NamedTuple):
    cwd: str
    environ: Environ
    pid: int  # the caller's process. Its ancestors show whether an agent has run it as a tool
    tmux: Server
    pane: str | None
    client: str | None  # the tmux client, if a key or a popup has named it
    has_terminal: bool
    emit: Callable[[Event], None]
    ask: Callable[[Question], bool] | None = None  # puts a question to the user, if they are there
    by_agent: bool = False  # it came through MCP, so it is never the user's own
    agent_id: str | None = None  # the conversation that is known to have made it
    has_screen: bool = False  # a screen of ours reads the terminal, and its `ask` is a dialog

    @property
    def lends_terminal(self) -> bool:
        """Whether another program, such as ssh, may ask the user something there."""
        return self.ask is not None and not self.has_screen

    @classmethod
    def current(cls, emit: Callable[[Event], None] = lambda event: None) -> "Call":
        """The call that this process itself makes."""
        try:
            cwd = os.getcwd()
        except FileNotFoundError:  # as in a worktree that has been removed
            cwd = os.environ.get("PWD", "/")
        return cls.of(cwd, emit=emit)._replace(has_terminal=os.isatty(0) and os.isatty(1))

    @classmethod
    def of(
        cls,
        cwd: str | os.PathLike[str],
        *,
        environ: Environ | None = None,
        pane: str | None = None,
        pid: int | None = None,
        emit: Callable[[Event], None] = lambda event: None,
    ) -> "Call":
        """A call from that folder. Its environment names the tmux server and the default pane."""
        environ = MappingProxyType(dict(os.environ if environ is None else environ))
        if pane is None and environ.get("TMUX"):
            pane = environ.get("TMUX_PANE")
        server = tmux.current(environ)
        folder = os.path.abspath(cwd)
        return cls(folder, environ, pid or os.getpid(), server, pane, None, False, emit)

    def on_status_line(self) -> "Call":
        """The same call with its events shown by tmux, for a process that has no output."""
        return self._replace(emit=lambda event: self.tmux.tell(str(event)))
