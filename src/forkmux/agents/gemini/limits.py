"""Gemini CLI at a usage limit, where it waits at a dialog and records nothing."""

from forkmux.agents import Handle, Instance, Part, base, parts
from forkmux.agents.gemini import screen
from forkmux.agents.kit import resets
from forkmux.model.conversation import Status


class Limits(Part, parts.Limits):
    def holding(self, instance: Instance) -> base.HeldLimit | None:
        shown = screen.of(instance.pane)
        if shown.status is not Status.WAITING:
            return None
        dialog = screen.dialog_in(shown.above)
        if not dialog.is_limit:
            return None
        clock = dialog.text.partition(" Access resets at ")[2]
        asked = self._last_request(instance) if clock else None
        ends = resets.after_clock(clock, asked) if asked else None
        return base.HeldLimit(dialog.text, ends, goes_on=False)

    def call_off(self, instance: Instance) -> bool:
        """Only an answer closes the dialog. Esc leaves it up, and takes the whole turn back."""
        return self.holding(instance) is None

    def _last_request(self, instance: Instance) -> float | None:
        """The dialog gives no date, and it may have been up for days."""
        seen = self.agent.observer.observe(instance)
        stored = self.agent.history.listing(Handle(seen.id, seen.cwd)) if seen and seen.id else None
        return stored.modified if stored else None
