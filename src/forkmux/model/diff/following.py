"""Where some lines of a file are, after it has changed."""

from collections.abc import Sequence

from forkmux.model import NamedTuple
from forkmux.model.diff.hunks import FileDiff, Hunk

_SHORTEST_MOVE = 12  # characters. Less, such as a brace, is no sign of being the same code


class Place(NamedTuple):
    path: str
    first: int
    last: int
    is_outdated: bool = False  # the lines themselves have changed, and this is what replaced them


def followed(place: Place, code: Sequence[str], changes: Sequence[FileDiff]) -> Place:
    """`code` is what stood there. `changes` have no unchanged lines in their hunks."""
    file = next((file for file in changes if file.old_path == place.path), None)
    if file is None:
        return place
    hunks = file.hunks()
    if not place.first:  # it is about the whole file
        return place._replace(path=file.path)
    first, last = _moved(hunks, place.first, is_end=False), _moved(hunks, place.last, is_end=True)
    touching = [h for h in hunks if h.old.start <= place.last and h.old.stop > place.first]
    if not touching and file.change.added is not None:
        return Place(file.path, first, last)
    elsewhere = _among_added(code, [file])
    # Lines that were rewritten where they stood have not moved, whichever file has their like.
    if not elsewhere and sum(len(hunk.new) for hunk in touching) < len(code):
        elsewhere = _among_added(code, changes)
    return elsewhere or Place(file.path, first, max(first, last), is_outdated=True)


def nearest(place: Place, code: Sequence[str], lines: Sequence[str]) -> Place:
    """For when the file as it was is no longer known. `lines` are the file now."""
    if not place.first:
        return place
    starts = _starts(code, lines)
    if not starts:
        return place._replace(is_outdated=True)
    first = min((start + 1 for start in starts), key=lambda number: abs(number - place.first))
    return Place(place.path, first, first + len(code) - 1)


def _moved(hunks: Sequence[Hunk], number: int, *, is_end: bool) -> int:
    shift = 0
    for hunk in hunks:
        if number < hunk.old.start:
            break
        if number in hunk.old and len(hunk.old) == len(hunk.new):
            return hunk.new[hunk.old.index(number)]
        if number in hunk.old:
            return hunk.new.stop - 1 if is_end else hunk.new.start
        shift = hunk.new.stop - hunk.old.stop
    return number + shift


def _among_added(code: Sequence[str], files: Sequence[FileDiff]) -> Place | None:
    """The one place to which the code has been moved, or at which it has been indented anew."""
    if sum(len(line.strip()) for line in code) < _SHORTEST_MOVE:
        return None
    found = [
        Place(file.path, hunk.new[start], hunk.new[start] + len(code) - 1)
        for file in files
        if code[0].strip() in file.patch
        for hunk in file.hunks()
        for start in _starts(code, [line.text for line in hunk.lines if line.new])
    ]
    return found[0] if len(found) == 1 else None


def _starts(code: Sequence[str], lines: Sequence[str]) -> list[int]:
    wanted, bare = [line.strip() for line in code], [line.strip() for line in lines]
    return [start for start in range(len(bare)) if bare[start : start + len(wanted)] == wanted]
