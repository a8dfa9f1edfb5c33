"""This process's sessions with hosts. Each is kept for a while, for the next request."""

import threading
import time
from collections import defaultdict

from forkmux.core import App
from forkmux.core.hosts.known import Host
from forkmux.system.ssh import command
from forkmux.system.ssh.session import Session

_LONGEST_IDLE = 120  # seconds after which one is not used again
_MOST_IDLE = 2  # sshd allows ten on one connection, which other commands share

_idle: dict[tuple[command.Ssh, str], list[Session]] = defaultdict(list)
_lock = threading.Lock()


def serving(host: Host, *arguments: str) -> str:
    """The command that is run there."""
    return "exec " + command.words([host.known.program, "host", "serve", *arguments])


def start(app: App, host: Host, *, may_ask: bool) -> Session:
    return Session(host.ssh, serving(host), host.environ(app), may_ask=may_ask)


def take(host: Host) -> Session | None:
    with _lock:
        idle = _idle[host.ssh, host.known.program]
        while idle:
            session = idle.pop()
            if not session.has_ended and time.time() - session.used < _LONGEST_IDLE:
                return session
            session.close()
    return None


def put_back(host: Host, session: Session) -> None:
    session.used = time.time()
    with _lock:
        idle = _idle[host.ssh, host.known.program]
        idle.append(session)
        if len(idle) > _MOST_IDLE:
            idle.pop(0).close()
