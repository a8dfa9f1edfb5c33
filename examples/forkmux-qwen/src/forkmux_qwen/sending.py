"""Giving Qwen Code a message as words, around whatever the user has typed."""

from forkmux.agents import Instance
from forkmux.agents.base import Handover
from forkmux.agents.kit import records
from forkmux.agents.kit.terminal import DraftKeys, PasteInput
from forkmux.model import printable
from forkmux.model.conversation import Status
from forkmux.system.waiting import until
from forkmux_qwen import screen, words
from forkmux_qwen.store import project_folder

_STASH = "\x13"  # Ctrl+S
# A longer paste is folded into a label, and a longer draft scrolls.
_MOST_BYTES, _MOST_ROWS = 1000, 9
# Ctrl+K to the end, then Ctrl+U and Backspace to the start. Ctrl+C would quit if it came twice.
_CLEAR = "\x0b" * 20 + "\x15\x7f" * 10


class Input(PasteInput):
    turn_lag = 0.3

    def draft(self, instance: Instance) -> str | None:
        return screen.of(instance).draft

    def as_words(self, instance: Instance, text: str) -> str:
        return words.guarded(text, instance.process.cwd() or "/")

    def deliver(self, instance: Instance, text: str) -> Handover:
        # The space, which is trimmed, keeps Enter from completing a name or continuing a line.
        message = self.as_words(instance, text) + " "
        if not self.draft(instance):
            return self.submit(instance, message)
        if not (draft := self._exact_draft(instance)):
            return Handover.NOT_NOW
        paste = f"\x1b[200~{printable(draft)}\x1b[201~"
        keys = DraftKeys(_CLEAR, paste, "press Ctrl+Z until it shows", _CLEAR, after_enter=paste)
        return self.submit(instance, message, keys)

    def _exact_draft(self, instance: Instance) -> str | None:
        """None for one that a paste would not bring back as it is.

        The screen does not tell a wrapped line from a new one, but Ctrl+S saves the text itself.
        """
        shown, seen = screen.of(instance), self.agent.observer.observe(instance)
        draft, cwd = shown.draft or "", seen.cwd if seen else "/"
        is_long = len(draft.encode()) > _MOST_BYTES or draft.count("\n") >= _MOST_ROWS
        if is_long or "[Pasted Content" in draft or words.starts_with_file(draft, cwd):
            return None
        if not instance.pane or shown.in_vim_command_mode or shown.status is not Status.IDLE:
            return None
        stash = project_folder(self.agent, cwd) / "prompt-stash.json"
        instance.pane.press(_STASH)

        def saved() -> str | None:
            text = records.string(records.load(stash).get("text"))
            return text if "".join(text.split()) == "".join(draft.split()) else None

        return until(saved, 10)
