"""Submitting a message through Gemini CLI's input box, around a draft if there is one."""

import time

from forkmux.agents.base import Agent, Handover, Instance
from forkmux.agents.gemini.store import Store
from forkmux.agents.kit import drafts, keyboard
from forkmux.system.tmux import Pane
from forkmux.system.waiting import until

_SETTLE = 0.15  # Enter within 40 ms of a paste only adds a line. On a busy machine, later too.
_CLEAR = "\x03"  # Ctrl+C
_ABOUT_TO_QUIT = "Press Ctrl+C again"  # shown for the 3 s in which a second one ends Gemini CLI
_UNDO = "\x1bz"  # Alt+Z
_TIMEOUT = 10  # seconds
# Three undos after Enter reach the draft, with its folded pastes.
_KEYS = drafts.DraftKeys(_CLEAR, _UNDO, "press Alt+Z until it shows", _UNDO, after_enter=_UNDO * 3)


def submit(agent: Agent, instance: Instance, text: str, store: Store) -> Handover:
    if not instance.pane or not keyboard.is_idle(agent, instance):
        return Handover.NOT_NOW
    if agent.draft(instance):
        return _around_draft(agent, instance, instance.pane, text, store)
    if not keyboard.submit(agent, instance, text, settle=_SETTLE):
        return Handover.NOT_NOW
    for patience in (2, _TIMEOUT):
        if until(lambda: keyboard.has_taken_message(agent, instance), patience):
            return Handover.DONE
        keyboard.enter(agent, instance)  # the line that the last one added is trimmed
    return Handover.UNSURE


def _around_draft(
    agent: Agent, instance: Instance, pane: Pane, text: str, store: Store
) -> Handover:
    if _ABOUT_TO_QUIT in pane.capture():
        return Handover.NOT_NOW
    began, project = time.time(), store.project(instance.process.cwd() or "/")
    if not drafts.submit(agent, instance, text, _KEYS, settle=_SETTLE):
        return Handover.NOT_NOW

    def taken() -> bool:
        logged = project and any(entry.time >= began for entry in project.typed())
        return logged or keyboard.is_in_turn(agent, instance) or "Queued (" in pane.capture()

    # Enter may only have added a line, which the undos took back. Or it has not been read yet.
    return Handover.DONE if until(taken, _TIMEOUT) else Handover.UNSURE
