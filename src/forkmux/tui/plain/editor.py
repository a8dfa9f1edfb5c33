"""Line editing, with readline's keys.

Python's readline would send half of a pasted question at its first newline, and its libedit build
cannot keep the line while another key is handled.
"""

import re

from forkmux.model import printable
from forkmux.present.cells import width as width_of
from forkmux.tui.plain.terminal import PASTE, cut

# A direction and what is passed over in it; the keys that move so far; those that delete so far.
_MOTIONS = [
    (-1, r".?", ["\x02", "\x1b[D", "\x1bOD"], ["\x7f", "\x08"]),
    (1, r".?", ["\x06", "\x1b[C", "\x1bOC"], ["\x04", "\x1b[3~"]),
    (-1, r"\W*\w*", ["\x1bb", "\x1b[1;5D", "\x1b[1;3D"], ["\x1b\x7f"]),
    (1, r"\W*\w*", ["\x1bf", "\x1b[1;5C", "\x1b[1;3C"], ["\x1bd"]),
    (-1, r"\s*\S*", [], ["\x17"]),
    (-1, r".*", ["\x01", "\x1b[H", "\x1bOH", "\x1b[1~"], ["\x15"]),
    (1, r".*", ["\x05", "\x1b[F", "\x1bOF", "\x1b[4~"], ["\x0b"]),
]
_YANK = "\x19"


class Editor:
    def __init__(self) -> None:
        self.text = ""
        self.cursor = 0
        self._killed = ""

    def press(self, key: str) -> None:
        for direction, pattern, moves, deletes in _MOTIONS:
            if key in moves:
                self.cursor = self._past(direction, pattern)
            elif key in deletes:
                start, end = sorted([self.cursor, self._past(direction, pattern)])
                if pattern != ".?":  # a single character is not kept for yanking
                    self._killed = self.text[start:end]
                self.text, self.cursor = self.text[:start] + self.text[end:], start
        if key == _YANK:
            self._insert(self._killed)
        elif key.startswith(PASTE):
            self._insert(printable(key.removeprefix(PASTE)))
        elif printable(key) == key:
            self._insert(key)

    def view(self, width: int, most: int) -> tuple[list[str], int, int]:
        """At most `most` rows around the cursor, and the cursor's row and column among them."""
        # A long paste is laid out only near the cursor.
        first = max(self.cursor // width - 2 * most, 0) * width
        text = self.text[first : self.cursor + width * most]
        rest, before = text.replace("\n", "↵").replace("\t", " ") + " ", self.cursor - first
        rows: list[str] = []
        row = column = 0
        while rest:
            line = cut(rest, width) or rest[:1]
            if 0 <= before < len(line):
                row, column = len(rows), width_of(line[:before])
            rows.append(line)
            rest, before = rest[len(line) :], before - len(line)
        top = max(row - most + 1, 0)
        return rows[top : top + most], row - top, column

    def _insert(self, text: str) -> None:
        self.text = self.text[: self.cursor] + text + self.text[self.cursor :]
        self.cursor += len(text)

    def _past(self, direction: int, pattern: str) -> int:
        way = self.text[self.cursor :] if direction > 0 else self.text[: self.cursor][::-1]
        passed = re.match(pattern, way, re.DOTALL)
        return self.cursor + direction * (passed.end() if passed else 0)
