"""What a pane's terminal shows, and whether its program has read what was typed."""

import array
import fcntl
import os
import termios

from forkmux.system.tmux import Pane, TmuxError


def screen_of(pane: Pane) -> tuple[str, str, str] | None:
    """Where its cursor is, its terminal's device, and what it shows."""
    facts = ["display-message", "-p", "-t", pane.id, "#{cursor_x},#{cursor_y} #{pane_tty}"]
    try:
        printed = pane.server.chain(facts, ["capture-pane", "-p", "-e", "-t", pane.id])
    except TmuxError as error:
        if error.target_is_gone:
            return None
        raise
    first, _, captured = printed.partition("\n")
    cursor, _, device = first.partition(" ")
    return cursor, device, captured


def has_unread_keys(device: str) -> bool:
    """Whether keys wait there that its program has not read yet. False if that cannot be seen."""
    waiting = array.array("i", [0])
    try:
        descriptor = os.open(device, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
        try:
            fcntl.ioctl(descriptor, termios.FIONREAD, waiting)
        finally:
            os.close(descriptor)
    except OSError:
        return False
    return waiting[0] > 0
