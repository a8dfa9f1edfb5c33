"""OpenCode at a usage limit, where it stays busy until it tries again."""

import re
import time

from forkmux.agents import Instance, Part, base, parts
from forkmux.agents.kit import records, resets
from forkmux.agents.opencode import bridge, screen, store
from forkmux.model.conversation import Status
from forkmux.system.waiting import until

_OWN_LIMITS = ("account_rate_limit", "free_tier_limit")  # of OpenCode's own plans
# It passes on only the words of another vendor, and the wait that the vendor asks for.
_LIMIT_WORDS = r"(?i)limit|quota"
_LONGEST_THROTTLE = 300  # seconds
_SHOWN = r"(?:[Uu]sage limit reached|usage exceeded).*\[retrying"
_ESCAPE = "\x1b"
_BETWEEN_KEYS = 0.5  # seconds. Two Escs that arrive together are read as one key
_TIMEOUT = 10  # seconds


class Limits(Part, parts.Limits):
    def holding(self, instance: Instance) -> base.HeldLimit | None:
        if link := bridge.find(instance.process):
            return limit_in(records.inside(link.state, "retry"))
        line = _status_line(instance)
        if not re.search(_SHOWN, line):
            return None
        # The words are as old as the attempt, and only the first one's time is stored.
        span = re.search(r"It will reset in ([\w ]+)\..*attempt #1\]", line)
        ends = resets.after_span(span[1], self._last_request(instance)) if span else None
        return base.HeldLimit("Usage limit reached", ends, goes_on=True)

    def call_off(self, instance: Instance) -> bool:
        if not self.holding(instance):
            return True
        if link := bridge.find(instance.process):
            link.stop_retrying()
        elif instance.pane:
            instance.pane.press(_ESCAPE)
            time.sleep(_BETWEEN_KEYS)  # the long status line hides its request for a second Esc
            if self.holding(instance):
                instance.pane.press(_ESCAPE)
        return bool(until(lambda: self._is_idle(instance), _TIMEOUT))

    def _is_idle(self, instance: Instance) -> bool:
        seen = self.agent.observer.observe(instance)
        return seen is not None and seen.status is Status.IDLE

    def _last_request(self, instance: Instance) -> float | None:
        seen = self.agent.observer.observe(instance)
        if not seen or not seen.id:
            return None
        with store.reading(self.environ) as kept:
            answers = (info for info in kept.last_first(seen.id) if info.get("role") == "assistant")
            created = records.inside(next(answers, {}), "time").get("created")
        return created / 1000 if isinstance(created, int) else None


def limit_in(retry: records.Record) -> base.HeldLimit | None:
    """`retry` is what our plugin says of a request that OpenCode will send again."""
    text = records.string(retry.get("message"))
    since, due = records.counts(retry, "since", "next")  # in milliseconds
    is_long = due - since > _LONGEST_THROTTLE * 1000
    if retry.get("reason") in _OWN_LIMITS or (is_long and re.search(_LIMIT_WORDS, text)):
        return base.HeldLimit(text, records.epoch(due / 1000), goes_on=True)
    return None


def _status_line(instance: Instance) -> str:
    return screen.status_line(instance.pane.capture()) if instance.pane else ""
