"""Cutting the link to a host at a chosen step: a request, or any message of its reply."""

import socket
import threading
from contextlib import suppress

# The host's forkmux asks before each step whether the link still stands. TCP alone could not tell
# the steps apart, as it joins and splits them by chance.
_ASKING = """
import socket
from forkmux.system.ssh import channel

def is_cut():
    with socket.create_connection(("127.0.0.1", {port})) as cutter:
        return cutter.recv(1) == b"x"

def receive(self, *arguments, real=channel.Channel.receive):
    message = real(self, *arguments)
    if is_cut():
        raise channel.Closed  # as if it had never come
    return message

def send(self, *arguments, real=channel.Channel.send):
    is_cut()
    real(self, *arguments)

channel.Channel.receive, channel.Channel.send = receive, send
"""


class Cutter:
    """Make it before the host is added."""

    def __init__(self, host):
        self._link, self._left = host.link, None
        self._listener = socket.create_server(("127.0.0.1", 0))
        host.change_forkmux(_ASKING.format(port=self._listener.getsockname()[1]))
        threading.Thread(target=self._answer, daemon=True).start()

    def cut_at(self, step):
        self._left = step

    def mend(self):
        """True if the step had come."""
        was_cut, self._left = self._link.is_down, None
        self._link.mend()
        return was_cut

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _answer(self):
        with suppress(OSError):
            while True:
                with self._listener.accept()[0] as asker:
                    self._left = self._left and self._left - 1
                    if self._left == 0:
                        self._link.cut()
                    asker.sendall(b"x" if self._link.is_down else b".")
