"""Starting a program as a pane's foreground job, and learning when a process ends.

The supervisor imports this, so it imports next to nothing.
"""

import os
import select
import sys

from forkmux.system import processes

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal as signal
else:
    import _signal as signal  # the same calls, without the 10 ms that their enums take to import

_PR_SET_CHILD_SUBREAPER = 36
_SYS_PIDFD_OPEN = 434  # the same on every architecture
_POLL = 0.2  # seconds


def adopt_orphans() -> None:
    """Keep every descendant below this process, even after setsid or a double fork."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def spawn_in_foreground(argv: list[str], env: dict[str, str], cwd: str) -> int:
    """Give a program the terminal, so that Ctrl-C and resizing reach it and not us."""
    if pid := os.fork():
        return pid
    try:
        os.setpgid(0, 0)
        signal.signal(signal.SIGTTOU, signal.SIG_IGN)
        os.tcsetpgrp(0, os.getpid())
        for number in (signal.SIGTTOU, signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        os.chdir(cwd)
        os.execvpe(argv[0], argv, env)
    except OSError as error:
        print(f"{argv[0]}: {error.strerror}", file=sys.stderr)
    finally:
        os._exit(127)


class Watch:
    """The end of a process. Where the system has no event for that, it is looked for."""

    def __init__(self, identity: str) -> None:
        self._pid, self._identity = int(identity.partition(":")[0]), identity
        event = None if self._is_gone() else _end_event(self._pid)
        # Asked again, because the pid could have been reused in between.
        self.descriptor = None if self._is_gone() else event

    def ended(self) -> bool:
        return self._is_gone() if self.descriptor is None else bool(readable([self.descriptor], 0))

    def _is_gone(self) -> bool:
        try:
            return processes.Process(self._pid).identity != self._identity
        except (FileNotFoundError, ProcessLookupError):
            return True
        except OSError:  # we could not look, which says nothing about the process
            return False


if sys.platform == "linux":

    def _end_event(pid: int) -> int | None:
        """None before Linux 5.3, and under a seccomp profile that does not know the call."""
        import ctypes  # some builds of Python lack os.pidfd_open

        descriptor = int(ctypes.CDLL(None).syscall(_SYS_PIDFD_OPEN, pid, 0))
        return descriptor if descriptor >= 0 else None

else:
    _queues = []  # a kqueue closes when it is collected

    def _end_event(pid: int) -> int | None:
        event = select.kevent(pid, select.KQ_FILTER_PROC, fflags=select.KQ_NOTE_EXIT)
        try:
            queue = select.kqueue()
            queue.control([event], 0)
        except OSError:
            return None
        _queues.append(queue)
        return queue.fileno()


def wait(descriptors: list[int], watches: list[Watch]) -> list[int]:
    """Until a descriptor is readable or a watched process has ended. Returns the readable ones."""
    events = [watch.descriptor for watch in watches if watch.descriptor is not None]
    timeout = None if len(events) == len(watches) else _POLL
    while not any(watch.ended() for watch in watches):
        ready = readable([*descriptors, *events], timeout)
        if wanted := [descriptor for descriptor in ready if descriptor in descriptors]:
            return wanted
    return readable(descriptors, 0)


def readable(descriptors: list[int], timeout: float | None = None) -> list[int]:
    return select.select(descriptors, [], [], timeout)[0]
