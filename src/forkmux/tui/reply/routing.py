"""Deciding what a key was meant for, from what the user could see when they pressed it.

After each change of dialog, keys count again only once the user can have read the screen, and has
stopped pressing keys. So neither a second press nor a held key carries over.
"""

import math
from enum import Enum, auto

from forkmux.workflows.attend.dialogs import Effect, Key

_READING = 0.6  # seconds that a change must have been on screen
_PAUSE = 0.7  # seconds without a key. X11 starts to repeat a held one after 0.66


class Target(Enum):
    DIALOG = auto()
    REPLY = auto()  # it begins one, which then has the keys
    SCREEN = auto()
    TOO_SOON = auto()
    NOTHING = auto()


class Router:
    """Times are those of `time.monotonic`. A key's is when it was read from the terminal."""

    def __init__(self) -> None:
        self.is_writing = False  # the user has begun a reply, so no dialog takes the keys
        self.changes = 0
        self._dialog: int | None = None
        self._drawn, self._last_key, self._is_open = math.inf, -math.inf, False
        self._passed: tuple[int, Key] | None = None  # the last, until the user has paused after it
        self._has_shown = False
        self._was_cut_off = False  # the last dialog went while the user may have been answering it
        self._is_in_doubt = False  # the reply may be keys that were meant for a dialog
        self._has_warned = False

    @property
    def opens_at(self) -> float:
        return -math.inf if self._is_open else max(self._drawn + _READING, self._last_key + _PAUSE)

    def show(self, dialog: int | None) -> None:
        """The screen is about to show the dialog with this number, or none."""
        if not self._has_shown and dialog is None:
            self._is_in_doubt = False  # what was typed ahead can only be a reply
        number, key = self._passed or (None, None)
        was_answered = number == self._dialog and key is not None and key.effect is Effect.ANSWERS
        self._was_cut_off = self._dialog is not None and not was_answered
        self._dialog, self._has_shown = dialog, True
        self.await_pause()

    def switch(self, *, to_writing: bool) -> None:
        self.is_writing, self._passed = to_writing, None
        self._was_cut_off = self._is_in_doubt = self._has_warned = False
        self.await_pause()

    def await_pause(self) -> None:
        self.changes += 1
        self._drawn, self._is_open = math.inf, False

    def note_drawn(self, change: int, moment: float) -> None:
        if change == self.changes:
            self._drawn = moment

    def route(self, key: Key | None, pressed: float) -> Target:
        """For a key that comes while no reply is being written."""
        if is_considered := self._admits(pressed):
            self._passed, self._was_cut_off = None, False
        if key is None:
            return Target.NOTHING
        if is_considered and self._dialog is not None:
            self._passed = self._dialog, key
            return Target.DIALOG
        if self._is_left_over(key, pressed):
            return Target.TOO_SOON
        is_doubtful = self._dialog is not None or self._was_cut_off or not self._has_shown
        # A second press of the space that opened the screen begins no reply.
        if key.effect in (Effect.TYPES, Effect.PASTES) and (key.text.strip() or is_considered):
            self.is_writing, self._is_in_doubt = True, is_doubtful
            return Target.REPLY
        return Target.TOO_SOON if is_doubtful else Target.SCREEN

    def may_send(self, pressed: float) -> bool:
        """A reply that is in doubt takes a second Enter, after a pause."""
        if self._is_in_doubt and not self._has_warned:
            self._has_warned, self._last_key, self._is_open = True, pressed, False
            return False
        return not self._is_in_doubt or self._admits(pressed)

    def _admits(self, pressed: float) -> bool:
        self._is_open = pressed >= self.opens_at
        self._last_key = pressed
        return self._is_open

    def _is_left_over(self, key: Key, pressed: float) -> bool:
        """Whether it is one of the keys with which the user answered the last dialog."""
        if self._passed is None:
            return False
        return self._dialog is not None or key == self._passed[1] or pressed < self._drawn
