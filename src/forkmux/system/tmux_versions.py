"""A running tmux server may be of another version than the tmux on PATH."""

import os
import sys

from forkmux.system import processes, programs

_SOL_LOCAL, _LOCAL_PEERPID = 0, 2  # macOS
_TIMEOUT = 2  # seconds


def program_of(socket_path: str) -> str | None:
    """The program of the server on this socket. As a client, it can always talk to that server."""
    try:
        return _program(_listener(socket_path))
    except OSError:
        return None


def for_attaching(pane_pid: int) -> str:
    """A newer client can command an older server, but not always hand it a terminal."""
    first = processes.find(pane_pid)
    own, usual = first and _program(first.ppid), programs.which("tmux")
    if not own or not usual or os.path.samefile(own, usual):
        return "tmux"
    versions = {programs.run([program, "-V"]).text for program in (own, usual)}
    return own if len(versions) > 1 else "tmux"


def _program(pid: int) -> str | None:
    server = processes.find(pid)
    if not server or server.program != "tmux" or not (path := server.executable()):
        return None
    # An upgrade replaces the file. Linux keeps the old one for as long as it runs.
    places = (path, f"/proc/{server.pid}/exe")
    return next((place for place in places if os.access(place, os.X_OK)), None)


def _listener(socket_path: str) -> int:
    import socket
    import struct

    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(_TIMEOUT)
        connection.connect(socket_path)
        if sys.platform == "linux":
            peer = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
            return int(struct.unpack("3i", peer)[0])
        return connection.getsockopt(_SOL_LOCAL, _LOCAL_PEERPID)
