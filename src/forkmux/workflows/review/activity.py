"""Noticing, while a review is open, that its files may have changed or findings have come."""

from forkmux.agents import Ability
from forkmux.core import App
from forkmux.core.conversations import ConversationState, Snapshot
from forkmux.core.conversations.snapshot import observe_again
from forkmux.model import NamedTuple
from forkmux.model.conversation import Status
from forkmux.workflows.review import opinions
from forkmux.workflows.review.changesets import Changeset


class Seen(NamedTuple):
    status: Status
    turn_ended: bool  # since the last look
    opinions: list[opinions.News]


class Watch:
    def __init__(self) -> None:
        self._state: ConversationState | None = None
        self._signs: object = None

    def look(self, app: App, whole: Changeset) -> Seen:
        again = observe_again(self._state) if self._state else None
        state = self._state = again or Snapshot(app).of(whole.conversation)
        # A short turn begins and ends between two looks, and only its transcript shows it.
        signs = state.status, None if state.status is Status.BUSY else _stamp(state)
        has_ended = self._signs not in (None, signs) and state.status is not Status.BUSY
        self._signs = signs
        return Seen(state.status, has_ended, opinions.collect(app, whole))


def _stamp(state: ConversationState) -> str | None:
    if not (state.instance and state.conversation.agent_id and state.agent.can(Ability.READ)):
        return None
    stored = state.agent.history.listing(state.handle())
    return stored.stamp if stored else None
