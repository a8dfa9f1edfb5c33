"""Gemini CLI at a usage limit, where it waits at a dialog and records nothing."""

import re

from forkmux.agents import Handle, Instance, Part, base, parts
from forkmux.agents.gemini import screen, trust
from forkmux.agents.kit import resets
from forkmux.agents.kit.records import inside
from forkmux.model.conversation import Status
from forkmux.system.waiting import until

_STOP = r"(?m)^ ?│ +(?:● )?(\d)\. Stop +│"
_TIMEOUT = 5  # seconds for a key to take effect


class Limits(Part, parts.Limits):
    def holding(self, instance: Instance) -> base.HeldLimit | None:
        shown = screen.of(instance.pane)
        if not _is_at_limit(shown):
            return None
        dialog = screen.dialog_in(shown.above)
        clock = dialog.text.partition(" Access resets at ")[2]
        asked = self._last_request(instance) if clock else None
        ends = resets.after_clock(clock, asked) if asked else None
        return base.HeldLimit(dialog.text, ends, goes_on=False)

    def call_off(self, instance: Instance) -> bool:
        """It chooses Stop. Esc would leave the dialog up, and take the whole turn back."""
        pane = instance.pane and instance.pane.fresh()
        shown = screen.of(pane)
        if not pane or not _is_at_limit(shown):
            return True
        if not (stop := re.search(_STOP, shown.above.rpartition("╭")[2])):
            return False
        pane.press(stop[1])
        return bool(until(lambda: screen.of(pane.fresh()).status is Status.IDLE, _TIMEOUT))

    def hidden(self) -> base.HiddenLimit | None:
        settings = trust.settings_in(self.home / "settings.json")
        if not trust.has_google_login(settings):
            return None
        if inside(settings, "ui").get("errorVerbosity") == "full":
            return None
        return base.HiddenLimit(
            "Gemini CLI retries at the limit of a Google login, and shows no sign of it.",
            'Set "Error Verbosity" to Full in its /settings.',
        )

    def _last_request(self, instance: Instance) -> float | None:
        """The dialog gives no date, and it may have been up for days."""
        seen = self.agent.observer.observe(instance)
        stored = self.agent.history.listing(Handle(seen.id, seen.cwd)) if seen and seen.id else None
        return stored.modified if stored else None


def _is_at_limit(shown: screen.Screen) -> bool:
    return shown.status is Status.WAITING and screen.dialog_in(shown.above).is_limit
