"""Telling the user what `on_limit` has done: now, and in the inbox for when they are back."""

import time
from collections.abc import Sequence

from forkmux.core import App
from forkmux.core.conversations import ConversationState
from forkmux.core.delivery import notifications
from forkmux.core.delivery.notifications import Event
from forkmux.model import one_line
from forkmux.model.go_on.limits import clock
from forkmux.store.inbox import Inbox
from forkmux.system import log
from forkmux.workflows.go_on.request import Continued

_LONGEST = 400  # characters


def handed_on(app: App, continued: Continued, more: Sequence[str]) -> None:
    assert continued.earlier is not None
    done = f"It took over from {continued.earlier.name}, which met its usage limit at {_now()}."
    _tell(app, continued.state, Event.CONTINUED, " ".join([done, *more]))


def waits(app: App, state: ConversationState, reset: str, problems: Sequence[str]) -> None:
    plan = "It will go on then."
    _remark(app, state, " ".join([plan, *problems]))
    notifications.tell(
        app, state, Event.LIMITED, f"{state.name} is at its usage limit until {reset}. {plan}"
    )
    log.write("limit", conversation=state.conversation.id, done="waits")


def resumed(app: App, state: ConversationState) -> None:
    _tell(app, state, Event.CONTINUED, f"It went on at {_now()}, after its usage limit.")


def stood_down(app: App, state: ConversationState, why: str) -> None:
    _tell(app, state, Event.LIMITED, f"`on_limit` did nothing about its usage limit. {why}")


def take_back(app: App, conversation_id: str) -> None:
    """The user has gone on there or closed it, so what was planned is no longer true."""
    Inbox(app.database).save(conversation_id, remark=None)


def _tell(app: App, state: ConversationState, event: Event, text: str) -> None:
    _remark(app, state, text)
    notifications.tell(app, state, event, one_line(f"{state.name}: {text}", _LONGEST))
    log.write("limit", conversation=state.conversation.id, done=event)


def _remark(app: App, state: ConversationState, text: str) -> None:
    remark = one_line(text, _LONGEST)
    Inbox(app.database).save(state.conversation.id, remark=remark, remarked=time.time())


def _now() -> str:
    return clock(now := time.time(), now)
