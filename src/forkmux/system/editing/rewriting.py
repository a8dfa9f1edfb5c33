"""Giving a user's file new content while it keeps its links, owner, group and attributes.

Where a new file can be given all of those, it takes the old one's place in one step. A hard link
cannot be given, so such a file is overwritten, and a copy of it is kept until that is done.
"""

import errno
import os
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from forkmux.system import files, paths

_FOLDER = "rewrites"
_COPYFILE_ACL, _COPYFILE_XATTR = 1, 4  # macOS
# From a file that may not be given away, a file system that has no attributes, or a mount point.
_CANNOT_REPLACE = (errno.EPERM, errno.EACCES, errno.EINVAL, errno.ENOTSUP, errno.EBUSY)


def write(path: Path, data: bytes, mode: int) -> None:
    """`mode` is for a file that is not there yet."""
    target = Path(os.path.realpath(path))
    if not target.exists() or target.stat().st_nlink == 1:
        try:
            _replace(target, data, mode)
            return
        except OSError as error:
            if error.errno not in _CANNOT_REPLACE or not target.exists():
                raise
    _overwrite(target, data)


def recover(report: Callable[[str], None] = lambda line: None) -> None:
    """Put back each file that a forkmux was overwriting when it died."""
    if not any((paths.state_dir() / _FOLDER).glob("*")):
        return
    with _lock():
        for saved in paths.state_dir(_FOLDER).iterdir():
            if (saved / "path").exists():
                _settle(saved, report)
            files.remove(saved)


def _replace(target: Path, data: bytes, mode: int) -> None:
    existed = target.exists()
    # The draft of a private file must never be open to others.
    with files.replacing(target, 0o600 if existed else mode) as draft:
        if existed:
            old, new = target.stat(), os.fstat(draft.fileno())
            if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
                os.fchown(draft.fileno(), old.st_uid, old.st_gid)
            with target.open("rb") as original:
                _copy_attributes(original.fileno(), draft.fileno())
        draft.write(data)
        draft.flush()
        os.fsync(draft.fileno())


def _copy_attributes(source: int, target: int) -> None:
    """Extended attributes, and access control lists with them."""
    if sys.platform == "linux":
        names = []
        with suppress(OSError):  # the file system has none
            names = os.listxattr(source)
        for name in names:
            os.setxattr(target, name, os.getxattr(source, name))
    else:
        import ctypes

        copy = ctypes.CDLL(None, use_errno=True).fcopyfile
        if copy(source, target, None, _COPYFILE_ACL | _COPYFILE_XATTR):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def _overwrite(target: Path, data: bytes) -> None:
    with _lock():
        saved = paths.state_dir(_FOLDER, files.new_id())
        try:
            # The path comes last, as the sign that the copy is whole.
            contents = {"old": target.read_bytes(), "new": data, "path": os.fsencode(target)}
            for name, content in contents.items():
                _replace(saved / name, content, 0o600)
            _fill(target, data)
        except BaseException:
            if (saved / "path").exists():
                _fill(target, contents["old"])  # if this fails too, the copy stays for `recover`
            files.remove(saved)
            raise
        (saved / "path").unlink()
        files.remove(saved)


def _fill(target: Path, data: bytes) -> None:
    """It is never emptied, and it grows first, so that a full disk strikes before any change."""
    with target.open("r+b") as file:
        file.write(data[file.seek(0, os.SEEK_END) :])
        file.flush()
        file.seek(0)
        file.write(data)
        file.truncate()
        os.fsync(file.fileno())


def _settle(saved: Path, report: Callable[[str], None]) -> None:
    target = Path(os.fsdecode((saved / "path").read_bytes()))
    old, new = (saved / "old").read_bytes(), (saved / "new").read_bytes()
    now = target.read_bytes() if target.is_file() else None
    if now in (old, new):
        return
    if now is not None and _is_mixture(now, old, new):
        with suppress(OSError):
            _fill(target, old)
            report(f"Put back {paths.short(target)}, as a change to it was interrupted.")
            return
    kept = paths.state_dir() / f"{target.name.lstrip('.')}.before-{saved.name}"
    (saved / "old").rename(kept)
    report(
        f"A change to {paths.short(target)} was interrupted, and it could not be put back. "
        f"Compare it with its earlier text, in {paths.short(kept)}."
    )


def _is_mixture(now: bytes, old: bytes, new: bytes) -> bool:
    """Whether an overwrite can have left this. If not, the user has edited the file since."""
    if not min(len(old), len(new)) <= len(now) <= max(len(old), len(new)):
        return False
    padded = (text.ljust(len(now), b"\0") for text in (old, new))
    return all(byte in either for byte, *either in zip(now, *padded, strict=False))


def _lock() -> AbstractContextManager[bool]:
    return files.locked(paths.state_dir("locks") / _FOLDER)
