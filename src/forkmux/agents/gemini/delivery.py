"""Submitting a message through Gemini CLI's input box, around a draft if there is one."""

import time

from forkmux.agents import Instance
from forkmux.agents.base import Handover
from forkmux.agents.gemini import screen, words
from forkmux.agents.gemini.store import Store
from forkmux.agents.kit.keyboard import DraftKeys, PasteInput
from forkmux.system.tmux import Pane
from forkmux.system.waiting import until

_CLEAR = "\x03"  # Ctrl+C
_ABOUT_TO_QUIT = "Press Ctrl+C again"  # shown for the 3 s in which a second one ends Gemini CLI
_UNDO = "\x1bz"  # Alt+Z
_TIMEOUT = 10  # seconds
# Three undos after Enter reach the draft, with its folded pastes.
_KEYS = DraftKeys(_CLEAR, _UNDO, "press Alt+Z until it shows", _UNDO, after_enter=_UNDO * 3)


class Input(PasteInput):
    settle = 0.15  # Enter within 40 ms of a paste only adds a line. On a busy machine, later too.

    def draft(self, instance: Instance) -> str | None:
        return screen.of(instance.pane).draft

    def as_words(self, instance: Instance, text: str) -> str:
        return words.guarded(text, instance.process.cwd() or "/")

    def deliver(self, instance: Instance, text: str) -> Handover:
        if not instance.pane or not self.is_idle(instance):
            return Handover.NOT_NOW
        # The space, which is trimmed, keeps Enter from completing a name or continuing a line.
        message = self.as_words(instance, text.lstrip()) + " "
        if self.draft(instance):
            return self._past_draft(instance, instance.pane, message)
        if not self.submit(instance, message):
            return Handover.NOT_NOW
        for patience in (2, _TIMEOUT):
            if until(lambda: self.has_taken_message(instance), patience):
                return Handover.DONE
            self.enter(instance)  # the line that the last one added is trimmed
        return Handover.UNSURE

    def _past_draft(self, instance: Instance, pane: Pane, text: str) -> Handover:
        if _ABOUT_TO_QUIT in pane.capture():
            return Handover.NOT_NOW
        began, project = time.time(), Store(self.agent).project(instance.process.cwd() or "/")
        if not self.submit(instance, text, _KEYS):
            return Handover.NOT_NOW

        def taken() -> bool:
            logged = project and any(entry.time >= began for entry in project.typed())
            return logged or self.is_in_turn(instance) or "Queued (" in pane.capture()

        # Enter may only have added a line, which the undos took back. Or it has not been read yet.
        return Handover.DONE if until(taken, _TIMEOUT) else Handover.UNSURE
