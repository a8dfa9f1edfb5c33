"""Notes each change of a mode: `mode_watch ID SOCKET PANE`, with the pane's output on stdin."""

import signal
import sys

from forkmux.core import App, Call
from forkmux.core.runs import mode_watch
from forkmux.system.tmux import Server

if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit())  # so that it frees the pane
    conversation, socket, pane = sys.argv[1:]
    mode_watch.follow(App(Call.current()), conversation, Server(socket), pane, sys.stdin.fileno())
