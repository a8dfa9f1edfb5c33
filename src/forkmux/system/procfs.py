"""Process facts on Linux, straight from /proc.

psutil has them too, but importing it would cost a third of a fork's time budget, and its start
times move when the clock is set. Every function raises OSError for a process that is gone.
"""

import os
import time

_PTS_MAJOR = 136


def _read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.read()


def _strings(path: str) -> list[str]:
    return os.fsdecode(_read(path)).removesuffix("\0").split("\0")


def boot() -> str:
    return _read("/proc/sys/kernel/random/boot_id")[:8].decode()


def pids() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def basics(pid: int) -> tuple[int, str, str]:
    """Parent, start time and name. A zombie counts as gone."""
    head, _, tail = _read(f"/proc/{pid}/stat").rpartition(b")")
    fields = tail.split()
    # It shows as one once its first thread has ended, but keeps its children until the last has.
    if not fields or (fields[0] in b"ZX" and int(fields[17]) <= 1):
        raise ProcessLookupError(pid)
    return int(fields[1]), fields[19].decode(), os.fsdecode(head.partition(b"(")[2])


def epoch(start: str) -> float:
    booted = time.time() - float(_read("/proc/uptime").split()[0])
    return booted + int(start) / os.sysconf("SC_CLK_TCK")


def argv(pid: int) -> list[str]:
    return _strings(f"/proc/{pid}/cmdline")


def environ(pid: int) -> dict[str, str]:
    pairs = (entry.partition("=") for entry in _strings(f"/proc/{pid}/environ"))
    return {name: value for name, equals, value in pairs if name and equals}


def cwd(pid: int) -> str:
    return os.readlink(f"/proc/{pid}/cwd")


def executable(pid: int) -> str:
    return os.readlink(f"/proc/{pid}/exe")


def open_files(pid: int) -> list[str]:
    folder = f"/proc/{pid}/fd"
    paths = []
    for number in os.listdir(folder):
        try:
            paths.append(os.readlink(f"{folder}/{number}"))
        except FileNotFoundError:  # closed since the listing
            continue
    return paths


def terminal(pid: int) -> str | None:
    # The kernel prints this number as signed.
    device = int(_read(f"/proc/{pid}/stat").rpartition(b")")[2].split()[4]) & 0xFFFFFFFF
    if not device:
        return None
    major, minor = os.major(device), os.minor(device)
    if major == _PTS_MAJOR:
        return f"/dev/pts/{minor}"
    return "/dev/" + os.path.basename(os.readlink(f"/sys/dev/char/{major}:{minor}"))
