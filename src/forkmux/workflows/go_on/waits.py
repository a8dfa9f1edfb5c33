"""The entry "wait" of `on_limit`: going on in the same conversation after the reset."""

import time

from forkmux.core import App
from forkmux.core.conversations import ConversationState, limits
from forkmux.model import ForkmuxError
from forkmux.model.conversation import Status
from forkmux.model.go_on.limits import Handling, Limit
from forkmux.store.go_on.limits import Limits
from forkmux.workflows.go_on import resuming, standing, telling

# Seconds from the reset to each try. The vendor's clock may be behind ours, and after a sleep the
# network takes a moment.
_DELAYS = (5, 60, 300)
_AGENTS_DELAY = 300  # seconds after the reset in which an agent may still go on by itself
_LAG = 15  # seconds from when an agent stops showing its wait to when it is seen to work
_REFUSED_AT_ONCE = 120  # seconds within which a new limit shows that a try came too early


class Waits:
    """The reset is compared with the time of day, which goes on while a laptop sleeps.

    The delay after it is counted by the monotonic clock, which does not.
    """

    def __init__(self) -> None:
        self._reset_seen: dict[str, float] = {}  # by conversation, as the next two are
        self._wait_gone: dict[str, tuple[float, bool]] = {}  # since when, and if after the reset
        self._tries: dict[str, list[float]] = {}

    def may_begin(self, limit: Limit) -> bool:
        """Not once every try has met the limit again."""
        self._reset_seen.pop(limit.id, None)
        self._wait_gone.pop(limit.id, None)
        tries = self._tries.get(limit.id, [])
        if tries and limit.since > tries[-1] + _REFUSED_AT_ONCE:
            tries.clear()
        return len(tries) < len(_DELAYS)

    def attend(self, app: App, state: ConversationState, planned: Limit) -> None:
        limit, held = limits.of(app, state), limits.held_by(state)
        has_reset = time.time() >= ((limit or planned).resets or 0)
        if held:
            self._wait_gone.pop(planned.id, None)
        if limit is None:
            self._after_going_on(app, state, planned, has_reset)
        elif limit.point != planned.point:
            return  # a new limit, which has taken its row
        elif held and held.goes_on and limit.handling is Handling.WAITING:
            Limits(app.database).handle(limit, Handling.LEFT_TO_AGENT)
        elif limit.handling is Handling.LEFT_TO_AGENT and not held:
            self._after_its_own_wait(app, state, limit, has_reset)
        elif has_reset and self._is_due(limit, is_agents_turn=bool(held and held.goes_on)):
            self._resume(app, state, limit)

    def _after_going_on(
        self, app: App, state: ConversationState, planned: Limit, has_reset: bool
    ) -> None:
        # An agent that retries is busy and shows no limit for a moment at each try.
        if state.status is not Status.IDLE and not has_reset:
            return
        if not Limits(app.database).handle(planned, Handling.OVER):
            return
        if planned.handling is Handling.LEFT_TO_AGENT and has_reset:
            telling.resumed(app, state)
        else:
            telling.take_back(app, planned.id)

    def _after_its_own_wait(
        self, app: App, state: ConversationState, limit: Limit, has_reset: bool
    ) -> None:
        """An agent that has just begun to go on looks the same as one that has given up."""
        since, had_reset = self._wait_gone.setdefault(limit.id, (time.monotonic(), has_reset))
        if time.monotonic() - since < _LAG:
            return
        if had_reset:
            self._resume(app, state, limit)
        elif Limits(app.database).handle(limit, Handling.OVER):
            telling.stood_down(app, state, "Its own wait was cancelled there.")

    def _is_due(self, limit: Limit, *, is_agents_turn: bool) -> bool:
        since = self._reset_seen.setdefault(limit.id, time.monotonic())
        delay = _AGENTS_DELAY if is_agents_turn else _DELAYS[len(self._tries.get(limit.id, []))]
        return time.monotonic() - since >= delay

    def _resume(self, app: App, state: ConversationState, limit: Limit) -> None:
        if not Limits(app.database).handle(limit, Handling.ACTING):
            return
        try:
            with app.lock(f"continue-{limit.id}"):
                before = standing.of(app, state, 0)
                if before.limit and before.limit.point == limit.point:
                    self._tries.setdefault(limit.id, []).append(time.time())
                    telling.resumed(app, resuming.resume(app, before).state)
        except ForkmuxError as error:
            telling.stood_down(app, state, error.cause)
        finally:
            Limits(app.database).handle(limit._replace(handling=Handling.ACTING), Handling.OVER)
