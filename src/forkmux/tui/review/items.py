"""What the cursor can be on in a file's diff, in the order in which it is shown."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

from forkmux.model import NamedTuple
from forkmux.model.diff.hunks import FileDiff, Hunk, Line, unchanged_between
from forkmux.model.diff.words import paired
from forkmux.model.review.comments import Placed, Side


class Note(NamedTuple):
    """Something about the whole file."""

    text: str


class Heading(NamedTuple):
    hunk: int  # its place among the file's
    text: str


class Code(NamedTuple):
    """Side by side, `line` is on the right and `other` on the left. Unified, only `line` shows."""

    hunk: int | None  # None for a line between two hunks
    line: Line | None
    other: Line | None  # the one that it replaced, or that replaced it


class Remark(NamedTuple):
    placed: Placed
    quotes: bool  # its lines are not those above it, so it shows them


Item = Note | Heading | Code | Remark


def of_file(
    file: FileDiff, hunks: Sequence[Hunk], whole: Sequence[str], split: bool
) -> Iterator[Item]:
    """With `whole`, which are the lines of the new file, nothing is left out between the hunks."""
    yield from map(Note, _notes(file, hunks))
    before = None
    for place, hunk in enumerate(hunks):
        if whole:
            yield from (Code(None, line, line) for line in unchanged_between(before, hunk, whole))
        yield Heading(place, hunk.heading)
        if split:
            yield from (Code(place, new, old) for old, new in paired(hunk.lines))
        else:
            yield from _unified(place, hunk)
        before = hunk
    yield from (Code(None, line, line) for line in unchanged_between(before, None, whole))


def _unified(place: int, hunk: Hunk) -> Iterator[Code]:
    added: list[Code] = []
    for old, new in paired(hunk.lines):
        if old is new:
            yield from added
            added = []
        if old:
            yield Code(place, old, new)
        if new and new is not old:
            added.append(Code(place, new, old))
    yield from added


def _notes(file: FileDiff, hunks: Sequence[Hunk]) -> Iterator[str]:
    change, modes = file.change, (file.old.mode, file.new.mode)
    if change.renamed_from:
        yield f"Renamed from {change.renamed_from}"
    if change.status in ("added", "deleted"):
        kind = {"12": "link", "16": "submodule"}.get(max(modes)[:2], "file")
        is_empty = not hunks and change.added is not None
        is_executable = file.new.mode == "100755"
        traits = ["empty"] * is_empty + ["executable"] * is_executable
        yield " ".join([change.status.capitalize(), *traits, kind])
    elif modes[0] != modes[1]:
        yield f"Mode changed from {modes[0]} to {modes[1]}"
    if change.added is None and file.old.blob != file.new.blob:
        yield "Not shown, as it is binary or very large"


def lines_in(item: Item, split: bool) -> list[Line]:
    if not isinstance(item, Code):
        return []
    return [line for line in ((item.other, item.line) if split else (item.line,)) if line]


def with_comments(items: list[Item], comments: Sequence[Placed], split: bool) -> list[Item]:
    """Each goes below its last line, or below the nearest one before that."""
    if not comments:
        return items
    shown: dict[Side, dict[int, int]] = {Side.OLD: {}, Side.NEW: {}}  # places, by line number
    old_text: dict[int, str] = {}
    for place, item in enumerate(items):
        for line in lines_in(item, split):
            shown[Side.OLD][line.old], shown[Side.NEW][line.new] = place, place
            old_text[line.old] = line.text
    top = sum(isinstance(item, Note) for item in items)
    remarks = []
    for placed in comments:
        places, (_, first, last, is_outdated) = shown[placed.comment.side], placed.place
        numbers = sorted(filter(None, places))
        earlier = numbers[: bisect_right(numbers, last)]
        is_above = first in places and last in places and not is_outdated
        if is_above and placed.comment.side is Side.OLD:  # it may be from the other view
            is_above = old_text[last] == placed.comment.code[-1]
        remarks.append((places[earlier[-1]] + 1 if earlier else top, Remark(placed, not is_above)))
    merged = list(items)
    for earlier_remarks, (place, remark) in enumerate(sorted(remarks, key=lambda pair: pair[0])):
        merged.insert(place + earlier_remarks, remark)
    return merged
