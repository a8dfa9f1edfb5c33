"""A whole screen of lines, and the keys that the user presses."""

import codecs
import os
import re
import select
import signal
import termios
import tty
from collections.abc import Callable, Sequence
from contextlib import suppress

from forkmux.present.cells import Cell, styled, width as width_of

Line = Sequence[Cell]
# Lines, and the cursor's row and column if it is shown.
Frame = tuple[list[Line], tuple[int, int] | None]

PASTE = "\x1b[200~"  # a paste is one key: this, and then its text
ESCAPE, ENTER, TAB = "\x1b", "\n", "\t"
UP, DOWN = ("\x1b[A", "\x1bOA", "\x10"), ("\x1b[B", "\x1bOB", "\x0e")
_PASTE_END = "\x1b[201~"
_REST_OF_SEQUENCE = 0.03  # seconds after which a lone escape is the Esc key


class Terminal:
    """Ctrl-C still raises KeyboardInterrupt, so it also stops and rolls back slow work."""

    def __init__(self) -> None:
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._pending = ""
        self._render: Callable[[int, int], Frame] = lambda width, height: ([], None)

    def __enter__(self) -> "Terminal":
        try:
            self._cooked = termios.tcgetattr(0)
            tty.setcbreak(0, termios.TCSANOW)
        except termios.error:  # the popup has been closed
            raise SystemExit(1) from None
        self._on_resize = signal.signal(signal.SIGWINCH, lambda *_: self.draw(self._render))
        _write("\x1b[?1049h\x1b[?2004h")
        return self

    def __exit__(self, *_: object) -> None:
        signal.signal(signal.SIGWINCH, self._on_resize)
        _write("\x1b[?2004l\x1b[?1049l\x1b[?25h")
        with suppress(termios.error):
            termios.tcsetattr(0, termios.TCSAFLUSH, self._cooked)

    def draw(self, render: Callable[[int, int], Frame]) -> None:
        """`render` gets the width and the height, now and whenever they change."""
        self._render = render
        with suppress(OSError):
            columns, height = os.get_terminal_size(1)
            width = max(columns - 2, 1)
            lines, cursor = render(width, height)
            drawn = "\r\n".join(f"\x1b[K {_drawn(line, width)}" for line in lines[:height])
            place = f"\x1b[{cursor[0] + 1};{cursor[1] + 2}H\x1b[?25h" if cursor else ""
            _write(f"\x1b[?25l\x1b[H{drawn}\x1b[J{place}")

    def key(self) -> str:
        """A character, an escape sequence, or a paste."""
        while not self._pending:
            self._read()
        if self._pending == ESCAPE and select.select([0], [], [], _REST_OF_SEQUENCE)[0]:
            self._read()
        if self._pending.startswith(PASTE):
            while _PASTE_END not in self._pending:
                self._read()
            key, _, self._pending = self._pending.partition(_PASTE_END)
            return key
        sequence = re.match(r"\x1b(\[[\d;]*[@-~]|O.|[^\x1b])", self._pending)
        key = sequence[0] if sequence else self._pending[0]
        self._pending = self._pending[len(key) :]
        return ENTER if key == "\r" else key

    def typed(self, timeout: float) -> list[str]:
        """The keys that come until none has for `timeout`, or until the terminal closes."""
        keys = []
        with suppress(EOFError):
            while self._pending or select.select([0], [], [], timeout)[0]:
                keys.append(self.key())
        return keys

    def forget_typing(self) -> None:
        """What was typed before a screen appeared is no answer to it."""
        self._pending = ""
        with suppress(termios.error):
            termios.tcflush(0, termios.TCIFLUSH)

    def _read(self) -> None:
        data = b""
        with suppress(OSError):
            data = os.read(0, 1 << 16)
        if not data:
            raise EOFError
        self._pending += self._decode(data)


def cut(text: str, width: int) -> str:
    """The longest start of `text` that fits."""
    used = 0
    for place, character in enumerate(text):
        used += width_of(character)
        if used > width:
            return text[:place]
    return text


def wrapped(text: str, width: int, most: int) -> list[str]:
    """At most `most` lines, broken at spaces where there are any."""
    lines: list[str] = []
    for rest in text.expandtabs(4).split("\n"):
        while len(lines) < most:
            line = cut(rest, width) or rest[:1]
            if line != rest and " " in line.strip():
                line = line[: line.rindex(" ") + 1]
            lines.append(line)
            if not (rest := rest[len(line) :]):
                break
    return lines


def _drawn(line: Line, width: int) -> str:
    parts = []
    for cell in line:
        text, style = (cell, "") if isinstance(cell, str) else cell
        text = cut(text, width)
        width -= width_of(text)
        parts.append(styled((text, style)))
    return "".join(parts)


def _write(text: str) -> None:
    data = text.encode(errors="replace")
    with suppress(OSError):  # the popup has been closed
        while data:
            data = data[os.write(1, data) :]
