"""Starting a program on a throwaway tmux server, to see how it behaves."""

import signal
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from forkmux.model import Environ, NamedTuple
from forkmux.system import processes, tmux, waiting
from forkmux.system.processes import Process

# tmux 3.3 can miss the exit code of a pane that ends at once.
_RUN = '"$@"; echo $? > "$0~"; mv "$0~" "$0"; exec sleep 60'


class Probe(NamedTuple):
    processes: list[Process]  # outermost first; none if it had ended
    screen: str
    exit_code: int | None  # None if it was still running

    def shows(self, text: str) -> bool:
        """Whatever the case, and wherever lines were wrapped."""
        return "".join(text.lower().split()) in "".join(self.screen.lower().split())


def probe(argv: Sequence[str], env: Environ, *, still: float, longest: float) -> Probe:
    """Run it in an empty folder until it ends, or what it has drawn stays `still` seconds."""
    # Not $TMPDIR, which may be too long for the path of a socket. The program may leave a daemon
    # that still writes there.
    scratch = tempfile.TemporaryDirectory(prefix="forkmux-", dir="/tmp", ignore_cleanup_errors=True)
    with scratch as folder:
        server, status = tmux.Server(f"{folder}/.tmux"), Path(folder, ".status")
        # The server's own environment reaches its first pane, with no key in any argument.
        pane = server.create(
            ["-f", "/dev/null", "new-session", "-d", "-x", "200", "-y", "50"],
            ["sh", "-c", _RUN, str(status), *argv],
            env={k: v for k, v in env.items() if k not in ("TMUX", "TMUX_PANE")},
            cwd=folder,
        )
        try:
            return _watch(pane, status, still, longest)
        finally:
            table = processes.Table()
            # The shell first, or it would write the exit code into the folder as that is deleted.
            for process in filter(None, [table.by_pid.get(pane.pid), *table.descendants(pane.pid)]):
                process.signal(signal.SIGKILL)
            with suppress(tmux.TmuxError):
                server.call("kill-server")


def _watch(pane: tmux.Pane, status: Path, still: float, longest: float) -> Probe:
    drawn, since = "", time.monotonic()

    def has_settled() -> bool:
        nonlocal drawn, since
        if (now := pane.capture(history=True).strip()) != drawn:
            drawn, since = now, time.monotonic()
        return status.exists() or (bool(drawn) and time.monotonic() > since + still)

    waiting.until(has_settled, longest)
    # A process's arguments are read on first use, which must be before it ends.
    running = [process for process in processes.Table().descendants(pane.pid) if process.argv]
    screen = pane.capture(history=True).strip()
    if status.exists():
        return Probe([], screen, int(status.read_text()))
    return Probe(running, screen, None)
