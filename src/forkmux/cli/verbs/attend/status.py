"""Print one short line on who waits and who works, for tmux's status bar.

It prints nothing when no agent runs. In tmux.conf:

  set -g status-right '#(forkmux status) %H:%M'
"""

import argparse
from collections import Counter

from forkmux.cli import output
from forkmux.cli.parser import add_json
from forkmux.core.app import App
from forkmux.core.conversations.snapshot import Snapshot
from forkmux.core.delivery import notifications
from forkmux.model.conversation import Status
from forkmux.system import tmux

RECOVERS = False  # tmux would throw away the account of a rollback
_SHOWN = (Status.WAITING, Status.BUSY, Status.IDLE, Status.UNKNOWN)


def configure(parser: argparse.ArgumentParser) -> None:
    add_json(parser)


def run(args: argparse.Namespace, app: App) -> None:
    states = Snapshot(app).all()
    notifications.announce(app, states)
    counts = Counter(state.status for state in states if state.conversation.command is None)
    waiting = [state.name for state in states if state.status is Status.WAITING]
    if args.json:
        output.say_json({status: counts[status] for status in _SHOWN} | {"waiting_names": waiting})
        return
    parts = [f"{counts[status]} {status}" for status in _SHOWN if counts[status]]
    if len(waiting) == 1:
        parts[0] += f" ({tmux.label(waiting[0][:20])})"  # tmux reads #[...] in our output
    if parts:
        output.say(", ".join(parts))
