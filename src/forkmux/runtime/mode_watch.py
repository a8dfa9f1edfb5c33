"""Notes each change of a conversation's mode: `mode_watch ID`, with its pane's output on stdin."""

import sys

from forkmux.workflows import mode_watch
from forkmux.workflows.app import App

if __name__ == "__main__":
    mode_watch.follow(App(), sys.argv[1], sys.stdin.fileno())
