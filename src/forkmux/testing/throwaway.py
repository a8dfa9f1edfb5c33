"""An account that lasts as long as one command: its own home, project folder and tmux server."""

import os
import shutil
import signal
import tempfile
from contextlib import suppress
from pathlib import Path

from forkmux.model.errors import ForkmuxError
from forkmux.system import processes, programs
from forkmux.system.tmux import Server
from forkmux.system.waiting import until


class Throwaway:
    """Of the user's environment it gets only PATH."""

    def __init__(self, project: str = "project") -> None:
        # Not $TMPDIR, which may be too long for the path of a socket.
        self.root = Path(tempfile.mkdtemp(prefix="forkmux-", dir="/tmp")).resolve()
        self.home = self.root / "home"
        self.project = self.home / project
        self.project.mkdir(parents=True)
        self.server = Server(f"{self.root}/tmux-{os.getuid()}/default")
        self.environ = {
            "HOME": str(self.home),
            "PATH": os.environ.get("PATH", os.defpath),
            "SHELL": "/bin/sh",
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "TMPDIR": str(self.root),
            "TMUX_TMPDIR": str(self.root),
        }

    def run(
        self, *argv: str, variables: programs.Environ | None = None, timeout: float = 180
    ) -> str:
        """What it printed. Raises if it fails."""
        environ = {**self.environ, **(variables or {})}
        result = programs.run(argv, env=environ, cwd=self.project, timeout=timeout)
        if result.code:
            command = " ".join(argv[argv.index("forkmux") :][:2] if "forkmux" in argv else argv[:1])
            raise ForkmuxError(f"`{command}` failed.", "Try again.", detail=result.complaint)
        return result.text

    def close(self) -> None:
        with suppress(ForkmuxError):
            self.server.call("kill-server")
        # An agent may have left a daemon. Only what we started has this home.
        until(lambda: not [p for p in self._processes() if p.signal(signal.SIGKILL)], 10)
        shutil.rmtree(self.root, ignore_errors=True)

    def _processes(self) -> list[processes.Process]:
        everything = processes.Table().by_pid.values()
        return [p for p in everything if p.environ().get("HOME") == str(self.home)]
