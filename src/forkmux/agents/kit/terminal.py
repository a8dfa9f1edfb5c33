"""An agent's terminal: reading what it draws, and typing into it around the user's draft.

Enter approves a permission dialog in every agent. So it is pressed only while the agent is idle
and its input box shows what was pasted.
"""

import re
import time

from forkmux.agents import Instance, Part, parts
from forkmux.agents.base import Handover
from forkmux.model import ForkmuxError, NamedTuple
from forkmux.model.conversation import Status
from forkmux.system.tmux import Pane
from forkmux.system.waiting import until

_TIMEOUT = 20  # seconds for an agent to draw what it was sent
_DRAFT_TIMEOUT = 10  # seconds for a draft to go or to come back
_REDRAW = 3  # seconds for the input box to come back after the agent has wiped its screen
STYLE = r"\x1b\[[\d;:]*m"
_LINK = r"\x1b\]8;.*?\x1b\\"


class DraftKeys(NamedTuple):
    aside: str  # empties the box, and keeps the draft
    back: str  # brings it back into an empty box
    advice: str  # how the user does that, as in "press Ctrl+S"
    erase: str  # takes our own paste out again
    after_enter: str = ""  # brings the draft back after a message, unless the agent does


class PasteInput(Part, parts.Input):
    """A subclass has `draft`. Without `draft_keys`, a message waits while there is a draft."""

    draft_keys: DraftKeys | None = None
    settle: float = 0  # seconds before Enter, for an agent that takes an early one for a paste's
    turn_lag: float = 0  # seconds after Enter in which the agent may look idle with an empty box

    def as_words(self, instance: Instance, text: str) -> str:
        """The text, changed as little as will keep the agent from taking it for a command."""
        return text

    def deliver(self, instance: Instance, text: str) -> Handover:
        return self.submit(instance, self.as_words(instance, text), self.draft_keys)

    def prefill(self, instance: Instance, text: str) -> bool:
        return self._fill(instance, self.as_words(instance, text))

    def is_idle(self, instance: Instance) -> bool:
        return self._status(instance) is Status.IDLE

    def is_in_turn(self, instance: Instance) -> bool:
        """Not the opposite of idle: a screen that is being redrawn shows neither."""
        return self._status(instance).is_mid_turn

    def has_taken_message(self, instance: Instance) -> bool:
        """After Enter. An input box that does not show proves nothing, as it may be redrawn."""
        return self.draft(instance) == "" or self.is_in_turn(instance)

    def submit(self, instance: Instance, text: str, keys: DraftKeys | None = None) -> Handover:
        """Paste the text as it is, and press Enter."""
        if keys and instance.pane and (draft := self.draft(instance)):
            return self._around_draft(instance, instance.pane, text, draft, keys)
        if self.turn_lag:  # the user may just have sent the draft that held this message back
            if self.draft(instance) != "":
                return Handover.NOT_NOW
            time.sleep(self.turn_lag)
        if not self._fill(instance, text):
            return Handover.NOT_NOW
        if not self.enter(instance):
            cause = f"{self.agent.spec.title} stopped being idle before the message could be sent."
            raise ForkmuxError(cause, "It waits in the input box.")
        return Handover.DONE

    def enter(self, instance: Instance, then: str = "") -> bool:
        """Press Enter if that is safe. The keys in `then` go with it, before a dialog can open."""
        if not instance.pane:
            return False
        time.sleep(self.settle)
        deadline = time.monotonic() + _REDRAW
        while not (self.is_idle(instance) and self.draft(instance)):
            if self.is_in_turn(instance) or time.monotonic() > deadline:
                return False
            time.sleep(0.05)
        instance.pane.press("\r" + then)
        return True

    def _status(self, instance: Instance) -> Status:
        pane = instance.pane and instance.pane.fresh()
        if not pane or pane.dead or not instance.process.alive():
            return Status.UNKNOWN
        seen = self.agent.observer.observe(instance._replace(pane=pane))
        return Status.UNKNOWN if seen is None or seen.starting else seen.status

    def _fill(self, instance: Instance, text: str) -> bool:
        """Paste into the box if the agent is idle and the box is empty."""
        if not instance.pane or not self.is_idle(instance) or self.draft(instance) != "":
            return False
        instance.pane.paste(text)
        shown = until(lambda: self.draft(instance) or not instance.process.alive(), _TIMEOUT)
        if not shown or not instance.process.alive():
            cause = f"{self.agent.spec.title} did not show the text that was pasted."
            raise ForkmuxError(cause, "Look at its pane.")
        return True

    def _around_draft(
        self, instance: Instance, pane: Pane, text: str, draft: str, keys: DraftKeys
    ) -> Handover:
        """Take the draft out of the box, and put it back on every way out."""
        if not self.is_idle(instance):
            return Handover.NOT_NOW
        emptied = pasted = entered = False

        def put_back() -> bool:
            in_the_box = self._draft_once_shown(instance)
            if in_the_box is None:  # a dialog would take the keys for an answer
                return False
            if pasted:
                # A paste that does not show may still be on its way. But an undo with no paste
                # before it would take back some of the draft.
                if in_the_box or keys.erase != keys.back:
                    pane.press(keys.erase)
                if not self._comes_to_hold(instance, ""):
                    return False
            elif emptied and in_the_box:
                return False  # the user has typed something else, which the draft would replace
            pane.press(keys.back)
            return self._comes_to_hold(instance, draft)

        pane.press(keys.aside)
        try:
            if emptied := self._comes_to_hold(instance, ""):
                pasted = True  # from here on, an exception may leave it in the box
                pasted = self._fill(instance, text)
            entered = pasted and self.enter(instance, then=keys.after_enter)
        finally:
            if not entered and not put_back():
                title = self.agent.spec.title
                cause = f"The message was not sent, and the draft in {title} is put aside."
                hint = f"To bring it back, go to the input box and {keys.advice}."
                raise ForkmuxError(cause, hint)
        return Handover.DONE if entered else Handover.NOT_NOW

    def _comes_to_hold(self, instance: Instance, text: str) -> bool:
        return bool(until(lambda: self.draft(instance) == text, _DRAFT_TIMEOUT))

    def _draft_once_shown(self, instance: Instance) -> str | None:
        """What the input box holds, after waiting for a redraw to end. None if it stays hidden."""
        deadline = time.monotonic() + _DRAFT_TIMEOUT
        while (text := self.draft(instance)) is None and time.monotonic() < deadline:
            time.sleep(0.05)
        return text


def without_styles(styled: str) -> str:
    return re.sub(f"{STYLE}|{_LINK}", "", styled)


def without_faint(styled: str) -> str:
    """A styled capture as plain text, less the faint parts, which are hints and placeholders."""
    faint, kept = False, []
    for index, part in enumerate(re.split(r"\x1b\[([\d;:]*)m", styled)):
        if index % 2 == 0:
            kept.append(re.sub(r"[^\n]", " ", part) if faint else part)
            continue
        # The numbers inside a colour are not attributes.
        for code in re.sub(r"\b[345]8;(5;\d+|2;\d+;\d+;\d+)", "colour", part).split(";"):
            faint = code == "2" or (faint and code not in ("", "0", "22"))
    return re.sub(_LINK, "", "".join(kept))
