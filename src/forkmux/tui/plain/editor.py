"""Line editing, with readline's keys.

Python's readline would send half of a pasted question at its first newline, and its libedit build
cannot keep the line while another key is handled.
"""

import re

from forkmux.model.text import printable
from forkmux.present.cells import width as width_of
from forkmux.tui.plain.terminal import PASTE, cut

_MOVES = {
    "left": ("\x02", "\x1b[D", "\x1bOD"),
    "right": ("\x06", "\x1b[C", "\x1bOC"),
    "word left": ("\x1bb", "\x1b[1;5D", "\x1b[1;3D"),
    "word right": ("\x1bf", "\x1b[1;5C", "\x1b[1;3C"),
    "start": ("\x01", "\x1b[H", "\x1bOH", "\x1b[1~"),
    "end": ("\x05", "\x1b[F", "\x1bOF", "\x1b[4~"),
}
_DELETIONS = {
    "left": ("\x7f", "\x08"),
    "right": ("\x04", "\x1b[3~"),
    "space left": ("\x17",),
    "word left": ("\x1b\x7f",),
    "word right": ("\x1bd",),
    "start": ("\x15",),
    "end": ("\x0b",),
}
_YANK = "\x19"


class Editor:
    def __init__(self) -> None:
        self.text = ""
        self.cursor = 0
        self._killed = ""

    def press(self, key: str) -> None:
        if reach := _meaning(key, _MOVES):
            self.cursor = self._place(reach)
        elif reach := _meaning(key, _DELETIONS):
            start, end = sorted([self.cursor, self._place(reach)])
            if reach not in ("left", "right"):
                self._killed = self.text[start:end]
            self.text, self.cursor = self.text[:start] + self.text[end:], start
        elif key == _YANK:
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

    def _place(self, reach: str) -> int:
        behind, ahead = self.text[: self.cursor][::-1], self.text[self.cursor :]
        direction, pattern = {
            "left": (-1, r".?"),
            "right": (1, r".?"),
            "word left": (-1, r"\W*\w*"),
            "word right": (1, r"\W*\w*"),
            "space left": (-1, r"\s*\S*"),
            "start": (-1, r".*"),
            "end": (1, r".*"),
        }[reach]
        passed = re.match(pattern, ahead if direction > 0 else behind, re.DOTALL)
        return self.cursor + direction * (passed.end() if passed else 0)


def _meaning(key: str, table: dict[str, tuple[str, ...]]) -> str | None:
    return next((reach for reach, keys in table.items() if key in keys), None)
