"""The hunks of one file, as git prints them."""

import re
from collections.abc import Iterable, Iterator, Sequence

from forkmux.model import NamedTuple
from forkmux.model.changes import Change

_HEADER = r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@ ?(.*)"


class Line(NamedTuple):
    sign: str  # "+", "-" or a space
    old: int  # its number on each side, or 0 where it is not
    new: int
    text: str  # with the CR of a CRLF
    has_newline: bool = True


class Hunk(NamedTuple):
    """An empty range starts at the line that follows it."""

    old: range
    new: range
    heading: str  # the function that it is in, as git guesses it
    lines: list[Line]

    def changed(self) -> range:
        """`new` without the unchanged lines at its ends."""
        places = [place for place, line in enumerate(self.lines) if line.sign != " "]
        return range(self.new.start + places[0], self.new.stop - (len(self.lines) - 1 - places[-1]))


class Version(NamedTuple):
    """One side of a file. Both are all zeros where there is no file."""

    mode: str
    blob: str

    @property
    def is_regular(self) -> bool:
        return self.mode.startswith("100")


class FileDiff(NamedTuple):
    change: Change
    old: Version
    new: Version
    patch: str

    @property
    def path(self) -> str:
        return self.change.path

    @property
    def old_path(self) -> str:
        return self.change.renamed_from or self.change.path

    def hunks(self) -> list[Hunk]:
        """It reads the patch each time, so that a file nobody opens costs nothing."""
        found: list[Hunk] = []
        lines: list[Line] | None = None
        old = new = 0
        for text in self.patch.split("\n"):
            sign = text[:1]
            if sign == "@" and (header := re.match(_HEADER, text)):
                lines = []
                before, after = _range(header[1], header[2]), _range(header[3], header[4])
                found.append(Hunk(before, after, header[5], lines))
                old, new = before.start, after.start
            elif lines is None:
                continue
            elif sign == "+":
                lines.append(Line(sign, 0, new, text[1:]))
                new += 1
            elif sign == "-":
                lines.append(Line(sign, old, 0, text[1:]))
                old += 1
            elif sign == " ":
                lines.append(Line(sign, old, new, text[1:]))
                old, new = old + 1, new + 1
            elif sign == "\\" and lines:
                lines[-1] = lines[-1]._replace(has_newline=False)
            else:  # a file that became a link has a second patch
                lines = None
        return found


def _range(start: str, count: str | None) -> range:
    size = int(count or 1)
    first = int(start) + (size == 0)
    return range(first, first + size)


def split_lines(text: str) -> list[str]:
    """As git counts them: only LF ends a line."""
    return text.removesuffix("\n").split("\n") if text else []


def patched(old: str, hunks: Iterable[Hunk]) -> str:
    """The old text with these of its hunks, which are in order."""
    lines = re.findall(r"[^\n]*\n|[^\n]+", old)
    parts, taken = [], 0
    for hunk in hunks:
        parts += lines[taken : hunk.old.start - 1]
        parts += [line.text + "\n" * line.has_newline for line in hunk.lines if line.new]
        taken = hunk.old.stop - 1
    return "".join([*parts, *lines[taken:]])


def unchanged_between(
    before: Hunk | None, after: Hunk | None, new: Sequence[str]
) -> Iterator[Line]:
    """The lines that git left out there. `new` is the whole file."""
    old_start, start = (before.old.stop, before.new.stop) if before else (1, 1)
    for number in range(start, after.new.start if after else len(new) + 1):
        yield Line(" ", old_start + number - start, number, new[number - 1])
