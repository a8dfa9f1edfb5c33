"""One ssh process, and the program that it runs on the host."""

import subprocess
import time
import warnings
from contextlib import suppress

from forkmux.model import Environ
from forkmux.system import programs
from forkmux.system.ssh.channel import Channel, scratch_file
from forkmux.system.ssh.command import Ssh

_END_OF_ERRORS = 2000  # bytes
_INNER = ("mux_client_", "kex_exchange_")  # lines that only repeat the cause, in ssh's own terms


class Session:
    def __init__(self, ssh: Ssh, command: str, environ: Environ, *, may_ask: bool) -> None:
        # Not a pipe, which the shared connection may hold open long after this has ended.
        self._errors = scratch_file()
        # With no terminal, the ssh of a jump host cannot ask anything either.
        argv, environ = ssh.running(command, environ, may_ask=may_ask)
        self._process = programs.piped(argv, self._errors, env=environ, detach=not may_ask)
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        self._pipes = self._process.stdin, self._process.stdout
        self.channel = Channel(self._process.stdout.fileno(), self._process.stdin.fileno())
        self.used = time.time()

    @property
    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def ending(self) -> tuple[int | None, str]:
        """Its exit code, and the last that it said. Call it once the channel has closed."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(2)
        self._errors.seek(max(self._errors.seek(0, 2) - _END_OF_ERRORS, 0))
        lines = self._errors.read().decode(errors="replace").strip().splitlines()
        return self._process.returncode, "\n".join(x for x in lines if not x.startswith(_INNER))

    def close(self) -> None:
        """ssh is left to end by itself: a slow connection is then ready for the next command."""
        for file in (*self._pipes, self._errors):
            file.close()
        with warnings.catch_warnings(action="ignore", category=ResourceWarning):
            del self._process
