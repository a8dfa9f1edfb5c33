"""What a key is to an agent's dialog."""

import re

from textual import events

from forkmux.workflows.attend.dialogs import Effect, Key

LEAVE, SWITCH = "ctrl+g", "ctrl+t"  # the screen's own, as a dialog has a use for Esc and Tab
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
