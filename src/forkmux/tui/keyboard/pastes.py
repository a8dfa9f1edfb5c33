"""Keeping a paste whole.

Textual takes an escape sequence inside a paste for keys, and the line break after it for Enter.
So a pasted log with colour codes would be scrambled, and sent half-way.
"""

import re
from collections.abc import Iterable

from textual._xterm_parser import XTermParser
from textual.drivers import linux_driver
from textual.message import Message

_START, _END = "\x1b[200~", "\x1b[201~"
_COLOUR = r"\x1b\[[\d;:]*[mK]"


class WholePastes(XTermParser):
    _before = ""  # the end of the last read, since a marker may be split between two
    _pasted: str | None = None  # so far, of a paste that is under way

    def feed(self, data: str) -> Iterable[Message]:
        if not data:  # the end of the input
            yield from super().feed(data)
        while data:
            if self._pasted is None:
                ready, data = self._up_to_a_paste(data)
            else:
                ready, data = self._rest_of_paste(self._pasted + data)
            if ready:
                yield from super().feed(ready)

    def _up_to_a_paste(self, data: str) -> tuple[str, str]:
        """What Textual may have now, and what is left."""
        recent = self._before + data
        _, start, rest = recent.partition(_START)
        self._before, self._pasted = ("", "") if start else (recent[-len(_START) :], None)
        return data[: len(data) - len(rest)], rest

    def _rest_of_paste(self, pasted: str) -> tuple[str, str]:
        text, end, rest = pasted.partition(_END)
        if not end:
            self._pasted = pasted
            return "", ""
        self._pasted = None
        return re.sub(_COLOUR, "", text).replace("\x1b", "␛") + end, rest


def keep_whole() -> None:
    """Textual has no setting for its parser."""
    linux_driver.XTermParser = WholePastes  # type: ignore[attr-defined]
