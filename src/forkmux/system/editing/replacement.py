"""Replacing many files of a folder, so that at every instant each is the old one or the new one.

The new versions are written in a staging folder first, and the old ones are linked into it. Only
renames follow, so a full disk is met before anything has changed, and going back needs no space.
"""

import errno
import json
import os
import shutil
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from forkmux.model import NeedsUser
from forkmux.system import files

Stamp = list[int]  # size, modification time and mode

_PLAN = "plan.json"  # there from the first rename until the last
_DRAFT = ".forkmux-copy.tmp"


@contextmanager
def replacing(
    top: Path, staging: Path, *, written: Sequence[str], deleted: Sequence[str] = ()
) -> Iterator[Path]:
    """Yield a folder to put the `written` files in. They replace those in `top` after the block.

    A file that someone edits from the start of the block on is not replaced, and nor is any other.
    One process at a time may use `staging`.
    """
    roll_back(top, staging)
    old = {name: _stamp(top, name) for name in (*deleted, *written)}
    try:
        (staging / "new").mkdir(parents=True)
        (staging / "old").mkdir()
        yield staging / "new"
        for number, name in enumerate(old):
            if old[name]:
                _keep(top / name, staging / "old" / str(number))
        new = {name: _stamp_of((staging / "new" / name).lstat()) for name in written}
        files.write(staging / _PLAN, json.dumps([[name, new.get(name)] for name in old]))
        for name in old:
            if _stamp(top, name) != old[name]:
                raise changed_meanwhile(top, [name])
            if name in new:
                _install(staging / "new" / name, top, name)
            elif old[name]:
                (top / name).unlink()
        (staging / _PLAN).unlink()
    finally:
        roll_back(top, staging)
    for name in deleted:
        remove_empty_parents(top, name)


def roll_back(top: Path, staging: Path) -> None:
    """Take back a replacement that was cut short. A file that has been edited since stays."""
    plan = json.loads((staging / _PLAN).read_bytes()) if (staging / _PLAN).exists() else []
    for number, (name, new) in reversed(list(enumerate(plan))):
        if _is_reached_plainly(top, name):
            with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                (top / name).with_name(_DRAFT).unlink()
        original, is_as_left = staging / "old" / str(number), _stamp(top, name) == new
        if not os.path.lexists(original):
            if new and is_as_left:
                (top / name).unlink()
            remove_empty_parents(top, name)
        elif is_as_left:
            with suppress(NeedsUser):  # the user has since put something else there
                _install(original, top, name)
    abandon(staging)
    files.remove(staging)


def abandon(staging: Path) -> None:
    """From now on there is nothing to roll back."""
    (staging / _PLAN).unlink(missing_ok=True)


def changed_meanwhile(top: Path, names: Sequence[str]) -> NeedsUser:
    cause = f"Files in {top} changed just as they were to be written, so none was."
    return NeedsUser(cause, "Try again.", detail="\n".join(names[:50]))


def is_file(top: Path, name: str) -> bool:
    """Whether a file or a symlink is there, with no symlink on the way to it."""
    return _stamp(top, name) is not None


def remove_empty_parents(top: Path, name: str) -> None:
    """As git does, but for the folder that the user's shell is in."""
    for parent in Path(name).parents[:-1]:
        try:
            if (top / parent).samefile(os.curdir):
                return
            (top / parent).rmdir()
        except FileNotFoundError:
            continue
        except OSError:
            return


def _stamp(top: Path, name: str) -> Stamp | None:
    try:
        status = (top / name).lstat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    if stat.S_ISDIR(status.st_mode) or not _is_reached_plainly(top, name):
        return None
    return _stamp_of(status)


def _stamp_of(status: os.stat_result) -> Stamp:
    return [status.st_size, status.st_mtime_ns, status.st_mode]


def _is_reached_plainly(top: Path, name: str) -> bool:
    return not any((top / parent).is_symlink() for parent in Path(name).parents[:-1])


def _keep(source: Path, target: Path) -> None:
    try:
        os.link(source, target, follow_symlinks=False)
    except OSError:  # another file system, or one without hard links
        shutil.copy2(source, target, follow_symlinks=False)


def _install(source: Path, top: Path, name: str) -> None:
    target = top / name
    if any(is_file(top, str(parent)) for parent in Path(name).parents[:-1]):
        raise changed_meanwhile(top, [name])
    if target.is_dir() and not target.is_symlink():
        for folder, _, _ in os.walk(target, topdown=False):
            if os.listdir(folder):
                raise changed_meanwhile(top, [name])
            os.rmdir(folder)
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        source.replace(target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise OSError(error.errno, error.strerror, str(target)) from None
        draft = target.with_name(_DRAFT)
        shutil.copy2(source, draft, follow_symlinks=False)
        draft.replace(target)
