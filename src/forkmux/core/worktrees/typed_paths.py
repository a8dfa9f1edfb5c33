"""What the user means by a path, which may be typed from any folder."""

import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from forkmux.model.changes import Change


def meanings(cwd: str, checkouts: Sequence[str | Path], typed: str) -> Iterator[str]:
    """What a path may be from the top: as seen from the caller's folder, and else as it stands."""
    tops = list(map(Path, checkouts))
    whole = Path(os.path.normpath(os.path.join(cwd, typed)))
    # Only the folders are resolved, since the file itself may be a link.
    for path in (whole, whole.parent.resolve() / whole.name):
        yield from (str(path.relative_to(top)) for top in tops if path.is_relative_to(top))
    plain = os.path.normpath(typed)
    if not os.path.isabs(plain) and not _means_here(Path(cwd).resolve(), tops, plain):
        yield plain


def matching(
    cwd: str, checkouts: Sequence[str | Path], typed: str, changes: Sequence[Change]
) -> list[Change]:
    """The changes that a file, a folder or a pattern names."""
    options = (_named(changes, path) for path in meanings(cwd, checkouts, typed)) if typed else ()
    return next(filter(None, options), [])


def _means_here(folder: Path, tops: Sequence[Path], typed: str) -> bool:
    """Whether a relative path can only be meant from the caller's folder, as `.` and `*.py` are."""
    first = typed.partition("/")[0]
    inside = [folder.relative_to(top) for top in tops if folder.is_relative_to(top)]
    if first == ".." or (inside and any(sign in first for sign in "*?[")):
        return True
    return any(os.path.lexists(top / place / first) for top in tops for place in inside)


def _named(changes: Sequence[Change], wanted: str) -> list[Change]:
    """A name such as [id].tsx is a pattern only if no file has it."""

    def is_inside(path: str) -> bool:
        return wanted in (".", path) or path.startswith(f"{wanted}/")

    exact = [one for one in changes if is_inside(one.path) or is_inside(one.renamed_from or "")]
    return exact or [one for one in changes if fnmatchcase(one.path, wanted)]
