"""What a key is to an agent's dialog, and when the user can have meant it for that dialog."""

import math
import re

from textual import events

from forkmux.workflows.attend.dialogs import Effect, Key

LEAVE, SWITCH = "ctrl+g", "ctrl+t"  # the screen's own, as a dialog has a use for Esc and Tab
_READING = 0.6  # seconds that a dialog must have been on screen
_PAUSE = 0.7  # seconds without a key. A held key starts to repeat after 0.66 at most, by default
_MOVES = {
    "up": "\x1b[A",
    "down": "\x1b[B",
    "right": "\x1b[C",
    "left": "\x1b[D",
    "home": "\x1b[H",
    "end": "\x1b[F",
    "tab": "\t",
}
_ERASES = {"backspace": "\x7f", "delete": "\x1b[3~", "ctrl+u": "\x15", "ctrl+w": "\x17"}
# Shift+Tab approves every edit in Claude Code.
_ANSWERS = {"enter": "\r", "escape": "\x1b", "shift+tab": "\x1b[Z"}
_WITHHELD = ("ctrl+d", "ctrl+z")  # they would end or suspend an agent that the user cannot reach


def for_agent(event: events.Key | events.Paste) -> Key | None:
    """None for a key that is never passed on."""
    if isinstance(event, events.Paste):
        return Key(event.text, Effect.PASTES) if event.text else None
    for effect, named in (
        (Effect.MOVES, _MOVES),
        (Effect.ERASES, _ERASES),
        (Effect.ANSWERS, _ANSWERS),
    ):
        if event.key in named:
            return Key(named[event.key], effect)
    if re.fullmatch(r"ctrl\+[a-z]", event.key) and event.key not in _WITHHELD:
        return Key(chr(ord(event.key[-1]) - ord("a") + 1), Effect.ANSWERS)
    if event.is_printable and event.character and not event.key.startswith("alt+"):
        return Key(event.character, Effect.TYPES)
    return None


class Guard:
    """When what is on screen changes, keys count again only once the user can have seen that,
    and has stopped pressing keys. So neither a second press nor a held key carries over."""

    def __init__(self) -> None:
        self._drawn = math.inf
        self._last_key = -math.inf
        self._is_open = False

    @property
    def opens_at(self) -> float:
        return -math.inf if self._is_open else max(self._drawn + _READING, self._last_key + _PAUSE)

    def close(self) -> None:
        self._drawn, self._is_open = math.inf, False

    def note_drawn(self, moment: float) -> None:
        self._drawn = moment

    def admits(self, pressed: float) -> bool:
        """Call it for every key, with the time at which that was read from the terminal."""
        self._is_open = pressed >= self.opens_at
        self._last_key = pressed
        return self._is_open

    def was_drawn_by(self, moment: float) -> bool:
        return self._drawn <= moment
