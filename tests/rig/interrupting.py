"""python interrupting.py FAULT N DELAY ARGUMENT...: forkmux, hit at its Nth change to the disk.

A change is a rename, a link, a deletion, a file opened for writing or a program started, so the
moments lie inside the journal's steps. FAULT is a signal, which goes to git too, or `full`, which
fills the home folder's disk. A signal comes DELAY seconds late, to land inside a git command.
With N = 0 nothing happens, and the number of changes is printed last on stderr.
"""

import atexit
import os
import signal
import sys
import threading
from pathlib import Path

from disks import fill

from forkmux.cli import main

CHANGES = ("os.rename", "os.link", "os.remove", "os.rmdir", "os.symlink", "subprocess.Popen")


def _strike(fault, delay):
    if fault == "full":
        fill(Path.home())
    elif delay:
        timer = threading.Timer(delay, os.killpg, [0, signal.Signals[fault]])
        timer.daemon = True
        timer.start()
    else:
        os.killpg(0, signal.Signals[fault])


if __name__ == "__main__":
    fault, moment, delay = sys.argv.pop(1), int(sys.argv.pop(1)), float(sys.argv.pop(1))
    seen = 0

    def count(event, arguments):
        global seen
        if event in CHANGES or (event == "open" and arguments[2] & os.O_WRONLY):
            seen += 1
            if seen == moment:
                _strike(fault, delay)

    os.setsid()
    sys.addaudithook(count)
    if not moment:
        atexit.register(lambda: print(seen, file=sys.stderr))
    main.forkmux()
