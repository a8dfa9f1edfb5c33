"""python interrupting.py FAULT N DELAY ARGUMENT...: forkmux, hit at its Nth change to the disk.

A change is a rename, a link, a deletion, a file opened for writing or a program started, so the
moments lie inside the journal's steps. FAULT is a signal, which goes to git too, `full`, which
fills the home folder's disk, or `tmux`, which ends that server. A signal comes DELAY seconds late,
to land inside a git command.
With N = 0 nothing happens, and the last line on stderr has a letter for each change: `u` for one
to a user's file, and `-` for any other.
"""

import atexit
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

from disks import fill

from forkmux.cli import main

CHANGES = ("os.rename", "os.link", "os.remove", "os.rmdir", "os.symlink", "subprocess.Popen")


def _is_users(path):
    ours = {".git", ".local"}
    return str(path).endswith(".txt") and ours.isdisjoint(Path(str(path)).parts)


def _strike(fault, delay):
    if fault == "full":
        fill(Path.home())
    elif fault == "tmux":
        subprocess.run(["tmux", "kill-server"], capture_output=True)
    elif delay:
        timer = threading.Timer(delay, os.killpg, [0, signal.Signals[fault]])
        timer.daemon = True
        timer.start()
    else:
        os.killpg(0, signal.Signals[fault])


if __name__ == "__main__":
    fault, moment, delay = sys.argv.pop(1), int(sys.argv.pop(1)), float(sys.argv.pop(1))
    seen = []

    def count(event, arguments):
        if event in CHANGES or (event == "open" and arguments[2] & os.O_WRONLY):
            seen.append("u" if any(map(_is_users, arguments[:2])) else "-")
            if len(seen) == moment:
                _strike(fault, delay)

    os.setsid()
    sys.addaudithook(count)
    if not moment:
        atexit.register(lambda: print("".join(seen), file=sys.stderr))
    main.forkmux()
