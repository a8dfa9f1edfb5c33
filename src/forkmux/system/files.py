"""Reading, writing and locking files without losing any."""

import fcntl
import fnmatch
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedWriter
from itertools import islice
from pathlib import Path

from forkmux.model import ForkmuxError

LARGEST_READ = 5_000_000  # bytes of settings, a manifest or a plan
_MOUNTS = Path("/proc/self/mountinfo")  # only it knows a bind mount from the same disk


def new_id() -> str:
    return os.urandom(6).hex()


def new_uuid() -> str:
    # Importing `uuid` would cost more than all the rest of a fork's preparation.
    digits = os.urandom(16).hex()
    return f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-a{digits[17:20]}-{digits[20:]}"


def sha256(data: bytes) -> str:
    import hashlib  # which is slow to import, and which most forks do without

    return hashlib.sha256(data).hexdigest()


def read(path: Path, most: int = LARGEST_READ) -> bytes:
    """All of a file that someone else has written, unless it has more than `most` bytes."""
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        # A device has no size, and may have no end.
        data = b"" if size > most else file.read(-1 if size else most + 1)
    if max(size, len(data)) > most:
        limit = f"{most // 10**6} MB" if most >= 10**6 else f"{most // 10**3} KB"
        raise ForkmuxError(f"{path} is larger than {limit}.", "Check that it is the right file.")
    return data


def start(path: Path, size: int) -> bytes:
    """The first `size` bytes of a file. Empty if it is not there."""
    try:
        with path.open("rb") as file:
            return file.read(size)
    except FileNotFoundError:
        return b""


def decode(data: bytes, source: str | Path) -> str:
    """The text of a file that a person saved."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ForkmuxError(f"{source}, line {line}, is not UTF-8.", "Save it as UTF-8.") from None
    if "\0" in text:
        raise ForkmuxError(f"{source} holds NUL bytes, as UTF-16 does.", "Save it as UTF-8.")
    return text


def tail(path: str | Path, size: int) -> bytes:
    """The last `size` bytes of a file, or all of a shorter one."""
    with open(path, "rb") as file:
        file.seek(max(os.fstat(file.fileno()).st_size - size, 0))
        return file.read()


@contextmanager
def replacing(path: Path, mode: int = 0o600) -> Iterator[BufferedWriter]:
    """Write a file whole or not at all. A symlink stays one, and an old file keeps its mode."""
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".forkmux-{os.getpid():06x}{new_id()[:6]}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
        if target.exists():
            draft.chmod(target.stat().st_mode & 0o7777)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write(path: Path, content: str | bytes, mode: int = 0o600) -> None:
    with replacing(path, mode) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def remove_drafts(folder: Path, *, below: bool = False) -> None:
    """What a `replacing` that was killed has left in a folder, or anywhere `below` it."""
    # Not `rglob`, which fails when an agent removes one of its lock folders meanwhile.
    for place, _, names in islice(os.walk(folder), None if below else 1):
        for name in fnmatch.filter(names, f".forkmux-{'[0-9a-f]' * 12}.tmp"):
            try:
                os.kill(int(name.removeprefix(".forkmux-")[:6], 16), 0)  # its writer
            except (ProcessLookupError, PermissionError):
                Path(place, name).unlink(missing_ok=True)


def copy(source: Path, target: Path) -> None:
    import shutil

    with source.open("rb") as original, replacing(target) as file:
        shutil.copyfileobj(original, file)


def remove(path: Path) -> None:
    """Remove a file or a whole folder, if it is there."""
    if path.is_dir() and not path.is_symlink():
        import shutil

        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def remove_what_we_may(folder: Path) -> list[Path]:
    """Delete a folder. Returns what has to stay: another user's files, and mounted file systems."""
    if not os.path.lexists(folder):
        return []
    if folder.is_symlink() or not folder.is_dir():
        folder.unlink()
        return []

    device, mounted = folder.parent.stat().st_dev, set(map(str, mounts_within(folder)))
    left, emptied, pending = [], [], [str(folder)]
    while pending:
        place = pending.pop()
        try:
            if place in mounted or os.lstat(place).st_dev != device:
                left.append(Path(place))
                continue
            if not os.access(place, os.R_OK | os.W_OK | os.X_OK):
                os.chmod(place, 0o700)  # some package managers make their folders read-only
            for entry in list(os.scandir(place)):
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)
                else:
                    os.unlink(entry.path)
            emptied.append(place)
        except FileNotFoundError:
            continue
        except OSError:
            left.append(Path(place))
    for place in reversed(emptied):
        with suppress(OSError):  # something in it has to stay
            os.rmdir(place)
    return left or ([folder] if folder.exists() else [])


@contextmanager
def locked(path: Path, *, wait: bool = True, shared: bool = False) -> Iterator[bool]:
    """Hold a lock that ends with this process. Yields False if it is taken and `wait` is off."""
    with open(path, "ab") as file:
        try:
            kind = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
            fcntl.flock(file, kind | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            held = False
        else:
            held = True
        yield held


def mounts_within(folder: Path) -> list[Path]:
    """The mount points at or below a folder, on Linux."""
    real = folder.resolve()
    lines = _MOUNTS.read_bytes().splitlines() if _MOUNTS.exists() else []
    points = (Path(os.fsdecode(_unescaped(line.split()[4]))) for line in lines)
    return [folder / point.relative_to(real) for point in points if point.is_relative_to(real)]


def _unescaped(path: bytes) -> bytes:
    return re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), path)
