"""The functions of `procfs` for systems without /proc, through psutil."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

from forkmux.system import procargs

# Or psutil 7.1+ shifts start times once the clock has been set, and identities stop matching.
vars(psutil)["_psplatform"].INIT_BOOT_TIME = 0


@contextmanager
def _process(pid: int) -> Iterator[psutil.Process]:
    try:
        yield psutil.Process(pid)
    except (psutil.AccessDenied, SystemError):  # psutil 7.2 reports some denials as the second
        raise PermissionError(pid) from None
    except psutil.Error:
        raise ProcessLookupError(pid) from None


def boot() -> str:
    return "0"  # start times are absolute here, so they differ from one boot to the next


def pids() -> list[int]:
    return psutil.pids()


def basics(pid: int) -> tuple[int, str, str]:
    with _process(pid) as process, process.oneshot():
        if process.status() == psutil.STATUS_ZOMBIE:
            raise ProcessLookupError(pid)
        return process.ppid(), f"{process.create_time():.2f}", process.name()


def epoch(start: str) -> float:
    return float(start)


def argv(pid: int) -> list[str]:
    with _process(pid) as process:
        return process.cmdline()


def environ(pid: int) -> dict[str, str]:
    """Empty for macOS's own programs, such as /bin/sh."""
    if sys.platform == "darwin":
        return procargs.environ(pid)
    with _process(pid) as process:
        return process.environ()


def cwd(pid: int) -> str:
    with _process(pid) as process:
        return process.cwd()


def executable(pid: int) -> str:
    with _process(pid) as process:
        return process.exe()


def open_files(pid: int) -> list[str]:
    with _process(pid) as process:
        return [file.path for file in process.open_files()]


def terminal(pid: int) -> str | None:
    # psutil lists the terminals once, and would never know that of a pane opened since.
    if forget := getattr(vars(psutil)["_psposix"].get_terminal_map, "cache_clear", None):
        forget()
    with _process(pid) as process:
        return process.terminal()
