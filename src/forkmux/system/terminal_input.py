"""What has been typed into a terminal."""

import array
import fcntl
import os
import termios


def is_unread(device: str) -> bool:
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
