"""Following an agent's dialogs, and pressing a key only at the one that it was meant for.

No agent gives its dialogs an id, so each gets a number here. The number stays while the screen
says the same and the transcript stands still, or while a key of ours has visibly done no more
than move the selection or edit a text field. In any doubt there is a new number.
"""

import math
import time
from collections import deque
from enum import Enum, auto

from forkmux.core import App
from forkmux.core.conversations import ConversationState, transcripts
from forkmux.core.conversations.snapshot import look_again
from forkmux.model import NamedTuple
from forkmux.model.conversation import Status
from forkmux.model.turns import Turn
from forkmux.system import waiting
from forkmux.system.terminals import reading
from forkmux.system.tmux import Pane
from forkmux.workflows.attend import screen_rows

_REACTION, _UNSEEN_REACTION = 1.5, 0.3  # seconds for a key to show, and for one that may not
_AFTER_TEXT = 0.2  # seconds. Codex and Gemini CLI take an earlier Enter for part of the text
_REST_OF_FRAME = 0.2  # seconds. An agent may wipe its screen before it draws the next frame
# A row that changes this often within this many seconds is an animation, or a tool's output.
_ANIMATION_CHANGES, _ANIMATION_SECONDS = 3, 5
_TRANSCRIPT = -2  # among the places of rows that changed: it has been written to


class Effect(Enum):
    """The most that a key may do in a dialog."""

    MOVES = auto()
    ERASES = auto()
    TYPES = auto()  # outside a text field, it may answer
    PASTES = auto()
    ANSWERS = auto()


class Key(NamedTuple):
    text: str  # what a terminal sends for it, or for a word's keys, or the pasted text
    effect: Effect


class Outcome(Enum):
    PASSED = auto()
    GONE = auto()  # the dialog that it was meant for no longer shows
    NOT_READING = auto()  # the agent has yet to read an earlier key
    UNCONFIRMED = auto()  # its host has not said what became of it


class Frame(NamedTuple):
    captured: str
    rows: list[screen_rows.Row]
    cursor: str
    device: str
    progress: object  # how far the conversation has got
    written: str | None  # the transcript's stamp


class Transcript:
    """A conversation's turns, which are read again only when they have changed."""

    def __init__(self) -> None:
        self.stamp: str | None = None
        self._turns: list[Turn] = []

    def turns(self, app: App, state: ConversationState) -> list[Turn]:
        has_id = state.conversation.agent_id is not None
        stored = state.agent.history.listing(state.handle()) if has_id else None
        stamp = stored.stamp if stored else None
        if stamp is None or stamp != self.stamp:
            self.stamp, self._turns = stamp, transcripts.turns_if_readable(app, state)
        return self._turns


class Dialogs:
    def __init__(self, app: App, state: ConversationState, transcript: Transcript) -> None:
        self.state = state
        self.number = 0  # of the dialog that shows, or that showed last
        self._app, self._transcript = app, transcript
        self._frame: Frame | None = None
        self._changes: deque[tuple[float, set[int]]] = deque(maxlen=50)  # that no key caused
        self._word: str | None = None  # the last that was typed, while in a text field
        self._edited = -math.inf  # when a key last moved the selection, or typed
        self._is_erased = False  # a held Backspace has nothing more to take

    @property
    def screen(self) -> str | None:
        """The agent's, with its colours, if it is at a dialog."""
        return self._frame.captured if self._frame else None

    @property
    def is_in_text_field(self) -> bool:
        """What was typed last has shown up as text, so more of that cannot answer."""
        return self._word is not None

    def look(self) -> None:
        before, self._frame = self._frame, self._capture()
        if before and self.is_in_text_field:  # a half-drawn frame must not cut typing short
            waiting.until(lambda: self._is_like(before), _REST_OF_FRAME)
        if before and self._frame and before.progress == self._frame.progress:
            if changes := changes_between(before, self._frame):
                if self._is_rest_of_an_edit(before, self._frame):
                    return
                if not changes <= self._animated():
                    self._renumber()
                self._changes.append((time.monotonic(), changes))
        elif before or self._frame:
            self._changes.clear()
            self._renumber()

    def press(self, number: int, key: Key) -> Outcome:
        """Pass on a key that the user pressed while they saw the dialog with this number."""
        if self.is_in_text_field and key.text == "\r":
            time.sleep(_AFTER_TEXT)
        # Another screen may show the same dialog. A slow host must not hold up the others.
        host = self.state.conversation.host
        with self._app.lock(f"answer-{host}" if host else "answer"):
            self.look()
            if number != self.number or not (before := self._frame):
                return Outcome.GONE
            outcome = self._pass_on(key, before)
            if outcome is not Outcome.PASSED or not self._stays_after(key, before):
                self._renumber()
        return outcome

    def _is_rest_of_an_edit(self, before: Frame, now: Frame) -> bool:
        """An agent may draw a new selection first, and its text field or its hints after that."""
        is_recent = time.monotonic() - self._edited < _REACTION and before.written == now.written
        return is_recent and screen_rows.keeps_its_words(before.rows, now.rows)

    def _is_like(self, before: Frame) -> bool:
        """If it is not, the screen is read again."""
        if self._frame and changes_between(before, self._frame) <= self._animated():
            return True
        self._frame = self._capture()
        return False

    def _stays_after(self, key: Key, before: Frame) -> bool:
        """Wait for what the key does. True if that is known to leave the same dialog showing."""
        animated = self._animated()

        def has_reacted() -> bool:
            now = self._frame = self._capture()
            if not now or (self.is_in_text_field and now.cursor != before.cursor):
                return True
            return not screen_rows.changed(before.rows, now.rows) <= animated

        def is_the_same() -> bool:
            now = self._frame
            if not now or now.progress != before.progress:
                return False
            old, new = (screen_rows.without(frame.rows, animated) for frame in (before, now))
            return self._only_edits(key, old, new)

        def becomes_the_same() -> bool:
            self._frame = self._capture()
            return is_the_same()

        is_blank = key.effect is Effect.TYPES and not screen_rows.essence(key.text)
        is_in_field = self.is_in_text_field
        may_not_show = is_in_field and is_blank
        may_not_show |= key.effect is Effect.ERASES and self._is_erased
        timeout = _UNSEEN_REACTION if may_not_show else _REACTION
        has_shown = bool(waiting.until(has_reacted, timeout, slowest=0.05))
        self._is_erased = key.effect is Effect.ERASES and not has_shown
        if key.effect is Effect.ANSWERS or self._has_unread_keys(before):
            return False
        patience = _REACTION if is_in_field and key.effect is not Effect.MOVES else _REST_OF_FRAME
        if not (is_the_same() or waiting.until(becomes_the_same, patience)):
            return False
        self._note_typing(key)
        return True

    def _only_edits(self, key: Key, old: list[screen_rows.Row], new: list[screen_rows.Row]) -> bool:
        is_in_field = self.is_in_text_field
        if key.effect is Effect.ERASES and is_in_field:
            return True
        if key.effect in (Effect.MOVES, Effect.ERASES):
            return screen_rows.keeps_its_words(old, new)
        if not screen_rows.essence(key.text):  # a space, which may also tick a checkbox
            has_shown = bool(screen_rows.changed(old, new))
            return is_in_field or (has_shown and screen_rows.keeps_its_words(old, new))
        # A field that grows moves all that is around it, so there the word itself is the proof.
        if is_in_field and [row.text for row in old] != [row.text for row in new]:
            return screen_rows.holds(new, f"{self._word}{key.text}")
        return screen_rows.gains_only(old, new, key.text)

    def _note_typing(self, key: Key) -> None:
        self._edited = time.monotonic()
        if key.effect is Effect.MOVES:
            self._word = None
        elif key.effect is Effect.TYPES and screen_rows.essence(key.text[-1]):
            self._word = (self._word or "")[-8:] + key.text
        elif self.is_in_text_field or key.effect is Effect.PASTES:
            self._word = ""

    def _renumber(self) -> None:
        self.number += 1
        self._word, self._edited = None, -math.inf

    def _animated(self) -> set[int]:
        since = time.monotonic() - _ANIMATION_SECONDS
        recent = [places for moment, places in self._changes if moment > since]
        return set().union(*recent) if len(recent) >= _ANIMATION_CHANGES else set()

    # What differs for an agent on a host

    def _capture(self) -> Frame | None:
        self.state = look_again(self._app, self.state)
        return frame_of(self._app, self.state, self._transcript)

    def _pass_on(self, key: Key, shown: Frame) -> Outcome:
        if (pane := self.state.pane) is None:
            return Outcome.GONE
        return pass_on(pane, shown, key.text, is_paste=key.effect is Effect.PASTES)

    def _has_unread_keys(self, shown: Frame) -> bool:
        return reading.has_unread_keys(shown.device)


def frame_of(app: App, state: ConversationState, transcript: Transcript) -> Frame | None:
    """The screen is read last, so that the least time passes between that and a key."""
    if state.status is not Status.WAITING or not state.pane or not state.instance:
        return None
    turns = transcript.turns(app, state)
    progress = (state.instance.process.identity, len(turns), [t.steps for t in turns[-1:]])
    draft = state.agent.input.draft(state.instance)
    if not (shown := reading.screen_of(state.pane)):
        return None
    cursor, device, captured = shown
    rows = screen_rows.rows(captured)
    # Claude Code waits, but holds its dialog back, for as long as its input box has text in
    # it. Other agents report a box that a dialog has covered.
    if draft is not None and not screen_rows.ends_in_a_choice(rows):
        return None
    return Frame(captured, rows, cursor, device, progress, transcript.stamp)


def pass_on(pane: Pane, shown: Frame, text: str, *, is_paste: bool) -> Outcome:
    if reading.has_unread_keys(shown.device):
        return Outcome.NOT_READING
    if is_paste:
        pane.paste(text)
    else:
        pane.press(text)
    return Outcome.PASSED


def changes_between(before: Frame, after: Frame) -> set[int]:
    places = screen_rows.changed(before.rows, after.rows)
    return places if before.written == after.written else places | {_TRANSCRIPT}
