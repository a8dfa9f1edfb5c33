"""TCP ports on this machine."""

import errno
import socket

_LOCAL = ((socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::1"))


def is_free(port: int) -> bool:
    for family, address in _LOCAL:
        try:
            with socket.socket(family) as probe:
                probe.bind((address, port))
        except OSError as error:
            if error.errno == errno.EADDRINUSE:  # any other means that there is no such address
                return False
    return True


def is_served(port: int) -> bool:
    for _, address in _LOCAL:
        try:
            socket.create_connection((address, port), timeout=1).close()
        except OSError:
            continue
        return True
    return False
