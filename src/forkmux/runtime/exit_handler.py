"""What a supervisor becomes once its program has ended."""

import os
import signal
import termios
import tty
from contextlib import suppress

from forkmux.core import App, Call
from forkmux.model.conversation import Run
from forkmux.present import cells, failures
from forkmux.system import lifetimes
from forkmux.workflows.attend import inbox
from forkmux.workflows.manage import endings

# Leave the alternate screen, show the cursor and release the mouse, as the program should have.
_RESET = "\x1b[?1047l\x1b[?25h\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1004l\x1b[0m"


def _hold(message: str, run: Run | None) -> None:
    """Keep the pane until a key is pressed, or until the process that it is tied to ends."""
    for number in (signal.SIGHUP, signal.SIGTERM, signal.SIGUSR2):
        signal.signal(number, signal.SIG_DFL)
    owner = [lifetimes.Watch(run.owner)] if run and run.tied and run.owner else []
    with suppress(OSError, termios.error):  # the pane is gone
        os.tcsetpgrp(0, os.getpid())
        mode = termios.tcgetattr(0)
        mode[tty.OFLAG] |= termios.OPOST | termios.ONLCR
        mode[tty.LFLAG] &= ~(termios.ICANON | termios.ECHO | termios.ISIG)
        termios.tcsetattr(0, termios.TCSAFLUSH, mode)
        print(f"{_RESET}\n{message}\nPress a key to close this pane.", flush=True)
        lifetimes.wait([0], owner)


def handle(run_id: str, reason: str, exit_code: int) -> int:
    app = App(Call.current().on_status_line())
    try:
        report = endings.conclude(app, run_id, reason, exit_code)
        if not report.run:
            inbox.record_exit(app, os.getpid(), report.crash)
    except Exception as error:
        _hold(failures.describe(failures.explained(error)), None)
    else:
        if report.crash:
            _hold(cells.styled((report.crash, "red")), report.run)
    return exit_code if exit_code >= 0 else 128 - exit_code
