"""Runs a command, and ends all that it started if our input closes first: `guard COMMAND...`.

Its input is a pipe from forkmux, so that happens however forkmux ends, SIGKILL included.
With `--sweep-on-failure` before the command, it also happens if the command fails.
"""

import os
import signal
import sys
import threading
import time

from forkmux.system import lifetimes, processes

_SPARED = ("ssh-agent", "gpg-agent", "tmux")


def main(argv: list[str]) -> int:
    sweeps = argv[0] == "--sweep-on-failure"
    argv = argv[1:] if sweeps else argv
    lifetimes.adopt_orphans()
    for number in (signal.SIGINT, signal.SIGHUP, signal.SIGTERM):  # forkmux decides what they mean
        signal.signal(number, lambda *_: None)
    command = os.posix_spawnp(
        argv[0],
        argv,
        processes.myself().environ(),
        file_actions=[(os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)],
        setsigdef=(signal.SIGPIPE, signal.SIGXFSZ),  # which Python ignores
    )
    ending = threading.Lock()
    threading.Thread(target=_end_all_on_close, args=[ending], daemon=True).start()
    while (child := os.wait())[0] != command:
        continue
    with ending:
        code = os.waitstatus_to_exitcode(child[1])
        if code and sweeps:
            _end_all()
        return code if code >= 0 else 128 - code


def _end_all_on_close(ending: threading.Lock) -> None:
    os.read(0, 1)
    with ending:
        _end_all()


def _end_all() -> None:
    while True:
        left = processes.Table().descendants(os.getpid(), _SPARED)
        if not [process for process in left if process.signal(signal.SIGKILL)]:
            return  # any that are left are another user's
        time.sleep(0.01)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
