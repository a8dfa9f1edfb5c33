"""Noticing, while a review is open, that its files may have changed or findings have come."""

import time

from forkmux.agents import Ability
from forkmux.agents.base import Stored
from forkmux.core import App
from forkmux.core.conversations import ConversationState, Snapshot
from forkmux.core.conversations.snapshot import observe_again
from forkmux.model import NamedTuple
from forkmux.model.conversation import Status
from forkmux.workflows.review import opinions
from forkmux.workflows.review.changesets import Changeset

_HOST_PAUSE, _PAUSE_IF_DOWN = 1, 5  # seconds


class Seen(NamedTuple):
    status: Status
    turn_ended: bool  # since the last look
    opinions: list[opinions.News]
    is_cut_off: bool = False  # its host does not answer


class Watch:
    def __init__(self) -> None:
        self._state: ConversationState | None = None
        self._signs: object = None
        self._not_before = 0.0  # for the next question to its host

    def look(self, app: App, whole: Changeset) -> Seen:
        if whole.conversation.host:
            return self._look_on_host(app, whole)
        again = observe_again(self._state) if self._state else None
        state = self._state = again or Snapshot(app).of(whole.conversation)
        # A short turn begins and ends between two looks, and only its transcript shows it.
        stored = None if state.status is Status.BUSY else _transcript(state)
        signs = state.status, stored.stamp if stored else None
        is_new = self._is_new(signs, stored.modified if stored else 0, whole)
        has_ended = is_new and state.status is not Status.BUSY
        return Seen(state.status, has_ended, opinions.collect(app, whole))

    def _look_on_host(self, app: App, whole: Changeset) -> Seen:
        from forkmux.core.conversations import remote

        if self._state is None or time.monotonic() >= self._not_before:
            self._state = remote.look_again(app, whole.conversation)
            is_down = self._state.status is Status.UNKNOWN
            self._not_before = time.monotonic() + (_PAUSE_IF_DOWN if is_down else _HOST_PAUSE)
        status, known = self._state.status, self._state.remote
        if not (known and known.is_current and known.report):
            self._signs = "unheard"  # anything may have happened by the time that it answers
            return Seen(status, False, [], is_cut_off=True)
        attention = known.report.attention
        is_new = self._is_new((status, attention), attention.since if attention else 0, whole)
        return Seen(status, is_new and status is not Status.BUSY, [])

    def _is_new(self, signs: object, changed_at: float, whole: Changeset) -> bool:
        before, self._signs = self._signs, signs
        if before is None:  # the first look comes some time after the files were read
            return changed_at > whole.read_at
        return signs != before


def _transcript(state: ConversationState) -> Stored | None:
    if not (state.instance and state.conversation.agent_id and state.agent.can(Ability.READ)):
        return None
    return state.agent.history.listing(state.handle())
