"""The functions of `procfs` for systems without /proc, through psutil."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

# Or psutil 7.1+ shifts start times once the clock has been set, and identities stop matching.
vars(psutil)["_psplatform"].INIT_BOOT_TIME = 0
_CTL_KERN, _KERN_ARGMAX, _KERN_PROCARGS2 = 1, 8, 49
_INT = 4  # bytes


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
        return _kernel_environ(pid)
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


def _kernel_environ(pid: int) -> dict[str, str]:
    """psutil finds none in a process that has set its title, as Kimi Code does. Raises OSError."""
    longest = int.from_bytes(_sysctl((_CTL_KERN, _KERN_ARGMAX), _INT), sys.byteorder)
    block = _sysctl((_CTL_KERN, _KERN_PROCARGS2, pid), longest)
    # The number of arguments, the program's path, padding, the arguments and then the variables.
    count = int.from_bytes(block[:_INT], sys.byteorder)
    _, _, rest = block[_INT:].partition(b"\0")
    after_arguments = b"\0".join(rest.lstrip(b"\0").split(b"\0")[count:]).lstrip(b"\0")
    # An empty string ends them. What follows is for the dynamic linker.
    entries = os.fsdecode(after_arguments.partition(b"\0\0")[0]).split("\0")
    pairs = (entry.partition("=") for entry in entries)
    return {name: value for name, equals, value in pairs if name and equals}


def _sysctl(name: tuple[int, ...], longest: int) -> bytes:
    numbers = (ctypes.c_int * len(name))(*name)
    answer, size = ctypes.create_string_buffer(longest), ctypes.c_size_t(longest)
    sysctl = ctypes.CDLL(None, use_errno=True).sysctl
    if sysctl(numbers, len(name), answer, ctypes.byref(size), None, ctypes.c_size_t(0)):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return ctypes.string_at(answer, size.value)
