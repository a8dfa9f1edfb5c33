"""Sending a message through an input box that holds the user's draft."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from forkmux.agents.base import Agent, Handover, Instance
from forkmux.agents.kit import keyboard
from forkmux.model.errors import ForkmuxError
from forkmux.system.tmux import Pane
from forkmux.system.waiting import until

_TIMEOUT = 10  # seconds


class DraftKeys(NamedTuple):
    aside: str  # empties the box, and keeps the draft
    back: str  # brings it back into an empty box
    advice: str  # how the user does that, as in "press Ctrl+S"
    erase: str  # takes our own paste out again
    after_enter: str = ""  # brings the draft back after a message, unless the agent does


class _Attempt:
    """How far a message has got."""

    emptied = False  # the box was seen without the draft
    pasted = False  # or may have been, unseen
    entered = False


def submit(
    agent: Agent, instance: Instance, text: str, keys: DraftKeys, *, settle: float = 0
) -> Handover:
    if not instance.pane or not (draft := agent.draft(instance)):
        return keyboard.submit(agent, instance, text, settle=settle)
    if not keyboard.is_idle(agent, instance):
        return Handover.NOT_NOW
    with _set_aside(agent, instance, instance.pane, draft, keys) as attempt:
        if attempt.emptied:
            attempt.pasted = True  # from here on, an exception may leave it in the box
            attempt.pasted = keyboard.fill(agent, instance, text)
        if attempt.pasted:
            attempt.entered = keyboard.enter(agent, instance, settle=settle, then=keys.after_enter)
    return Handover.DONE if attempt.entered else Handover.NOT_NOW


@contextmanager
def _set_aside(
    agent: Agent, instance: Instance, pane: Pane, draft: str, keys: DraftKeys
) -> Iterator[_Attempt]:
    """Take the draft out of the box, and put it back on every way out."""
    attempt = _Attempt()
    pane.press(keys.aside)
    try:
        attempt.emptied = bool(until(lambda: agent.draft(instance) == "", _TIMEOUT))
        yield attempt
    finally:
        if not attempt.entered and not _put_back(agent, instance, pane, draft, keys, attempt):
            raise ForkmuxError(
                f"The message was not sent, and the draft in {agent.spec.title} is put aside.",
                f"To bring it back, go to the input box and {keys.advice}.",
            )


def _put_back(
    agent: Agent, instance: Instance, pane: Pane, draft: str, keys: DraftKeys, attempt: _Attempt
) -> bool:
    def shows(text: str) -> bool:
        return bool(until(lambda: agent.draft(instance) == text, _TIMEOUT))

    in_the_box = _once_shown(agent, instance)
    if in_the_box is None:  # a dialog would take the keys for an answer
        return False
    if attempt.pasted:
        # A paste that does not show may still be on its way. But an undo with no paste before it
        # would take back some of the draft.
        if in_the_box or keys.erase != keys.back:
            pane.press(keys.erase)
        if not shows(""):
            return False
    elif attempt.emptied and in_the_box:
        return False  # the user has typed something else, which the draft would replace
    pane.press(keys.back)
    return shows(draft)


def _once_shown(agent: Agent, instance: Instance) -> str | None:
    """What the input box holds, after waiting for a redraw to end. None if it stays hidden."""
    deadline = time.monotonic() + _TIMEOUT
    while (text := agent.draft(instance)) is None and time.monotonic() < deadline:
        time.sleep(0.05)
    return text
