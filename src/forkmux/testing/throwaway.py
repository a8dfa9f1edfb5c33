"""An account that lasts as long as one command: its own home, project folder and tmux server."""

import os
import shutil
import signal
import tempfile
from contextlib import suppress
from pathlib import Path

from forkmux.model import ForkmuxError
from forkmux.system import processes, programs, tmux, waiting


class Throwaway:
    """Of the user's environment it gets only PATH."""

    def __init__(self, project: str = "project") -> None:
        # Not $TMPDIR, which may be too long for the path of a socket.
        self.root = Path(tempfile.mkdtemp(prefix="forkmux-", dir="/tmp")).resolve()
        self.home = self.root / "home"
        self.project = self.home / project
        self.project.mkdir(parents=True)
        self.server = tmux.Server(f"{self.root}/tmux-{os.getuid()}/default")
        self.environ = {
            "HOME": str(self.home),
            "PATH": os.environ.get("PATH", os.defpath),
            "SHELL": "/bin/sh",
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "TMPDIR": str(self.root),
            "TMUX_TMPDIR": str(self.root),
        }

    def forkmux(self, *arguments: str, code: int | None = 0) -> str:
        """What it printed, or on a failure its complaint. Raises unless it exits with `code`."""
        argv = programs.own("forkmux", *arguments)
        result = programs.run(argv, env=self.environ, cwd=self.project, timeout=180)
        if code not in (None, result.code):
            cause = f"`forkmux {arguments[0]}` exited with code {result.code}."
            raise ForkmuxError(cause, "Try again.", detail=result.complaint)
        return result.complaint if result.code else result.text

    def commit_project(self) -> None:
        (self.home / ".gitconfig").write_text("[user]\nname = Demo\nemail = demo@example.com\n")
        script = "git init -qb main && git add . && git commit -qm Start --allow-empty"
        if (result := programs.run(["sh", "-c", script], env=self.environ, cwd=self.project)).code:
            raise ForkmuxError("git failed.", "Run `forkmux doctor`.", detail=result.complaint)

    def close(self) -> None:
        with suppress(ForkmuxError):
            self.server.call("kill-server")
        # An agent may have left a daemon. Only what we started has this home.
        waiting.until(lambda: not [p for p in self._processes() if p.signal(signal.SIGKILL)], 10)
        shutil.rmtree(self.root, ignore_errors=True)

    def _processes(self) -> list[processes.Process]:
        everything = processes.Table().by_pid.values()
        return [p for p in everything if p.environ().get("HOME") == str(self.home)]
