"""Finding a line in another version of its file."""

from collections.abc import Sequence

from forkmux.model import NamedTuple
from forkmux.model.diff.hunks import FileDiff

_NEIGHBOURS = (-2, -1, 1, 2)
_SHORTEST_TELLING = 12  # characters. Less, such as a brace, may well have been written twice


class Match(NamedTuple):
    line: int  # counted from 1
    neighbours: int  # how many of the four lines around it are the same too

    @property
    def has_all_neighbours(self) -> bool:
        return self.neighbours == len(_NEIGHBOURS)


def find(lines: Sequence[str], line: int, other: Sequence[str]) -> Match | None:
    """The line of `other` with the same text and the most of the same neighbours."""

    def same(number: int, offset: int) -> bool:
        return _at(lines, line + offset) == _at(other, number + offset)

    equal = [number for number, text in enumerate(other, 1) if text == lines[line - 1]]
    matches = [Match(n, sum(same(n, offset) for offset in _NEIGHBOURS)) for n in equal]
    return max(matches, key=lambda one: (one.neighbours, -abs(one.line - line)), default=None)


def moved_from(text: str, changes: Sequence[FileDiff]) -> tuple[str, int] | None:
    """The one place from which a change has removed this line, as a path and a number."""
    removed = [
        (file.old_path, line.old)
        for file in changes
        if is_telling(text) and f"\n-{text}" in file.patch
        for hunk in file.hunks()
        for line in hunk.lines
        if line.sign == "-" and line.text == text
    ]
    return removed[0] if len(removed) == 1 else None


def is_telling(text: str) -> bool:
    return len(text.strip()) >= _SHORTEST_TELLING


def _at(lines: Sequence[str], number: int) -> str | None:
    return lines[number - 1] if 0 < number <= len(lines) else None
