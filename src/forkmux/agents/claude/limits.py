"""The three ways in which Claude Code waits at a usage limit, and ending each with Esc."""

import re
import time

from forkmux.agents import Handle, Instance, Part, base, parts
from forkmux.agents.claude import content, screen
from forkmux.agents.claude.store import Store
from forkmux.agents.kit import records, resets
from forkmux.model.conversation import Status
from forkmux.model.turns import ErrorKind, TurnError
from forkmux.system.tmux import Pane
from forkmux.system.waiting import until

# For a throttle or an overload, the line starts with "API error" or with the HTTP status.
_RETRYING = (
    r"(?!\d{3} |Rate )(?P<text>[\w -]+ limit reached) · retrying in [\w ]+"
    r"(?:\((?P<clock>[^)]*)\) )?· attempt \d+/\d+"
)
_CONTINUING = r"⚠ Usage limit reached .*Continuing (?:automatically|shortly).* · esc to cancel"
_LATE = 120  # seconds for which the line may still show a time that has passed
_ESCAPE = "\x1b"
_ERASE = "\x7f\x1b[3~"  # Backspace and Delete, as the first only moves in Vim's normal mode
_FILLER = "…"
_TIMEOUT = 5  # seconds for a key to take effect
_PRESSES = 3  # a dialog can cover the wait, and in Vim mode the first Esc only leaves INSERT


class Limits(Part, parts.Limits):
    def holding(self, instance: Instance) -> base.HeldLimit | None:
        seen = self.agent.observer.observe(instance)
        if not instance.pane or not seen or not seen.id:
            return None
        if seen.status is Status.BUSY:
            return retry_in(instance.pane.capture(), time.time())
        if not (error := self._last_limit(Handle(seen.id, seen.cwd))):
            return None
        shown = instance.pane.capture()
        if seen.status is Status.WAITING and screen.is_limit_dialog(shown):
            return base.HeldLimit(error.text, error.resets, goes_on=False)
        if seen.status is Status.IDLE and will_continue(shown):
            return base.HeldLimit(error.text, error.resets, goes_on=True)
        return None

    def call_off(self, instance: Instance) -> bool:
        for _ in range(_PRESSES):
            if not instance.pane or not self.holding(instance):
                return True
            if self._status(instance) is Status.BUSY:
                self._interrupt(instance, instance.pane)
            elif not self._cancel(instance, instance.pane):
                return False
        return not self.holding(instance)

    def _last_limit(self, handle: Handle) -> TurnError | None:
        """The limit that the model's last reply was, if it was one."""
        path = Store(self.agent).locate(handle)
        found = records.from_end(path, b'"type":"assistant"') if path else ()
        last = next((record for record in found if record.get("type") == "assistant"), {})
        error = content.error_in(last)
        return error if error and error.kind is ErrorKind.USAGE_LIMIT else None

    def _interrupt(self, instance: Instance, pane: Pane) -> None:
        """With an empty box, Esc would take an unanswered prompt out of the conversation."""
        is_empty = _draft(pane) == ""
        if is_empty:
            pane.paste(_FILLER)
            until(lambda: _draft(pane), _TIMEOUT)
        if _draft(pane) and self.holding(instance):
            pane.press(_ESCAPE)
            until(lambda: self._status(instance) is Status.IDLE, _TIMEOUT)
        if is_empty and _draft(pane) == _FILLER:
            pane.press(_ERASE)
            until(lambda: _draft(pane) == "", _TIMEOUT)

    def _cancel(self, instance: Instance, pane: Pane) -> bool:
        """Esc cancels an automatic continue only while the box is empty."""
        shown = screen.box(pane)
        draft = shown.draft if shown else ""
        if draft:
            if shown and shown.stashed:  # a second draft would replace the first
                return False
            pane.press(screen.STASH)
            if not until(lambda: _draft(pane) == "", _TIMEOUT):
                return False
        if held := self.holding(instance):
            pane.press(_ESCAPE)
            until(lambda: self.holding(instance) != held, _TIMEOUT)
            # A dialog leaves the screen a moment before the status changes.
            until(lambda: self._status(instance) is not Status.WAITING, _TIMEOUT)
        if draft and _draft(pane) == "":
            pane.press(screen.STASH)
            until(lambda: _draft(pane) == draft, _TIMEOUT)
        return True

    def _status(self, instance: Instance) -> Status:
        seen = self.agent.observer.observe(instance)
        return seen.status if seen else Status.UNKNOWN


def retry_in(shown: str, now: float) -> base.HeldLimit | None:
    """From the status line over the input box.

    Only Claude Code's own marks stand in the first column. All that was said is indented.
    """
    above, _ = screen.around_box(shown)
    lines = re.findall(r"(?m)^✻ (.*(?:\n  .*)*)", above)
    rows = lines[-1].splitlines() if lines else []
    # A narrow pane wraps it, and a notice or a tip can follow.
    for count in range(1, len(rows) + 1):
        if found := re.fullmatch(_RETRYING, " ".join(" ".join(rows[:count]).split())):
            ends = resets.after_clock(found["clock"] or "", now - _LATE)
            return base.HeldLimit(found["text"], ends, goes_on=True)
    return None


def will_continue(shown: str) -> bool:
    _, footer = screen.around_box(shown)
    return re.search(_CONTINUING, " ".join(footer.split())) is not None


def _draft(pane: Pane) -> str | None:
    shown = screen.box(pane)
    return shown.draft if shown else None
