"""Looking at processes. The supervisor imports this, so it imports next to nothing."""

import os
import sys

if sys.platform == "linux":
    from forkmux.system import procfs as _source
else:
    from forkmux.system import procps as _source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    T = TypeVar("T")

pids = _source.pids
_BOOT = _source.boot()
# On macOS, Python's stub sets this for Python alone. Any other Python that inherited it would take
# the first one's virtual environment for its own.
_PYTHON_LAUNCHER = "__PYVENV_LAUNCHER__"


class Process:
    """A process as it was when looked up. Once it is gone, its other facts come back empty."""

    __slots__ = ("_argv", "_environ", "name", "pid", "ppid", "start")

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self.ppid, self.start, self.name = _source.basics(pid)
        self._argv: list[str] | None = None
        self._environ: dict[str, str] | None = None

    def __repr__(self) -> str:
        return f"<Process {self.pid} {self.name}>"

    @property
    def identity(self) -> str:
        """Names this process and no later one with the same pid."""
        return f"{self.pid}:{self.start}:{_BOOT}"

    @property
    def program(self) -> str:
        """Its name, less what a tmux server adds to make it "tmux: server"."""
        return self.name.partition(":")[0]

    @property
    def started(self) -> float:
        """Epoch seconds."""
        return _source.epoch(self.start)

    @property
    def argv(self) -> list[str]:
        if self._argv is None:
            self._argv = _or_none(_source.argv, self.pid) or []
        return self._argv

    def environ(self) -> dict[str, str]:
        """The environment that it started with."""
        if self._environ is None:
            self._environ = _or_none(_source.environ, self.pid) or {}
            self._environ.pop(_PYTHON_LAUNCHER, None)
        return self._environ

    def session(self) -> int | None:
        return _or_none(os.getsid, self.pid)

    def cwd(self) -> str | None:
        return _or_none(_source.cwd, self.pid)

    def executable(self) -> str | None:
        """The real path of the file that it runs. On Linux, " (deleted)" may follow."""
        return _or_none(_source.executable, self.pid)

    def open_files(self) -> list[str]:
        return _or_none(_source.open_files, self.pid) or []

    def terminal(self) -> str | None:
        """The path of its controlling terminal, if it has one."""
        return _or_none(_source.terminal, self.pid)

    def alive(self) -> bool:
        return identified(self.identity) is not None

    def signal(self, number: int) -> bool:
        """Signal it, unless it has ended or its pid now belongs to another."""
        try:
            if self.alive():
                os.kill(self.pid, number)
                return True
        except (ProcessLookupError, PermissionError):
            pass
        return False

    def ancestors(self) -> "list[Process]":
        """From its parent upward."""
        line = [self]
        while line[-1].ppid > 0 and (parent := find(line[-1].ppid)):
            line.append(parent)
        return line[1:]


def find(pid: int) -> Process | None:
    return _or_none(Process, pid)


def _or_none(look_up: "Callable[[int], T]", pid: int) -> "T | None":
    try:
        return look_up(pid)
    except OSError:
        return None


def identified(identity: str | None) -> Process | None:
    process = find(int(identity.partition(":")[0])) if identity else None
    return process if process and process.identity == identity else None


def myself() -> Process:
    return Process(os.getpid())


class Table:
    """Every process, at one moment."""

    def __init__(self) -> None:
        self.by_pid = {pid: process for pid in _source.pids() if (process := find(pid))}
        self._children: dict[int, list[Process]] = {}
        for process in self.by_pid.values():
            if process.pid != process.ppid:
                self._children.setdefault(process.ppid, []).append(process)

    def roots(self) -> list[Process]:
        return [p for p in self.by_pid.values() if p.ppid not in self.by_pid or p.ppid == p.pid]

    def children(self, pid: int) -> list[Process]:
        return self._children.get(pid, [])

    def descendants(self, pid: int, spare: tuple[str, ...] = ()) -> list[Process]:
        """Parents first. A program named in `spare` is left out, with all below it."""
        found: list[Process] = []
        pending = [pid]
        while pending:
            below = [p for p in self.children(pending.pop()) if p.program not in spare]
            found += below
            pending += [process.pid for process in below]
        return found


def differ_in_namespaces(one: Process, other: Process) -> bool:
    for kind in ("mnt", "net", "pid", "user"):  # only Linux shows these
        try:
            if len({os.readlink(f"/proc/{p.pid}/ns/{kind}") for p in (one, other)}) > 1:
                return True
        except OSError:
            continue
    return False


def is_isolated(process: Process) -> bool:
    """Whether it is set apart from its tmux server, whose namespaces a new pane gets."""
    servers = (above for above in process.ancestors() if above.program == "tmux")
    return differ_in_namespaces(process, next(servers, None) or myself())
