"""Sending a message to a conversation, which is revived if it is closed."""

import time

from forkmux.agents import Ability
from forkmux.core import App
from forkmux.core.conversations import (
    ConversationState,
    Snapshot,
    successors,
    tracking,
    transcripts,
)
from forkmux.core.conversations.settings import settings_of
from forkmux.core.delivery import deliver, idle
from forkmux.model import ForkmuxError, forkmux_words
from forkmux.model.conversation import Delivery, Message
from forkmux.model.turns import Turn
from forkmux.store import database
from forkmux.store.hosts import receipts


def send(
    app: App, state: ConversationState, text: str, *, first: bool = False, once: str | None = None
) -> Message:
    """Deliver `text`, or queue it if that is not safe now. A closed conversation is revived.

    With `first`, it goes ahead of the messages that are queued. `once` is an id for the message,
    which is then not sent a second time.
    """
    state = successors.follow(app, state)
    deliver.check_text(text)
    if state.conversation.host:
        return _send_to_host(app, state, text)
    state.agent.require(Ability.SEND, "Type it in its pane.")
    if not state.tracked and not state.is_open:  # first, so that it gets no row if it cannot open
        from forkmux.core.runs import reviving

        state = reviving.revive(app, state)
    with database.transaction(app.database):
        if not state.tracked:
            tracking.track(app, state.conversation, settings_of(app, state))
            state = state._replace(tracked=True)
        # `continue` may just have moved its other messages.
        heir = successors.successor_of(app, state)
        key = (heir or state.conversation).id
        if once and not receipts.is_new(app.database, once):
            return deliver.as_now(app, Message(once, key, text, time.time()))
        if first:
            message = deliver.queue_first(app, key, text)
        else:
            message = deliver.queue(app, key, text, message_id=once)
    if heir:
        state = Snapshot(app).of(heir)
    _dispatch(app, state, [message])
    return deliver.as_now(app, message)


def _send_to_host(app: App, state: ConversationState, text: str) -> Message:
    from forkmux.core.delivery import notifications, remote

    message = remote.send(app, state.conversation, text)
    notifications.expect_answer(app, state)
    return message


def undelivered(app: App, state: ConversationState, action: str) -> list[Message]:
    """Those that have not arrived, as they are after "pending", "retry" or "discard"."""
    if state.conversation.host:
        from forkmux.core.delivery import remote

        return remote.undelivered(app, state.conversation, action)
    if action == "retry":
        return retry(app, state)
    if action == "discard":
        return deliver.discard(app, state)
    return deliver.undelivered(app, state)


def retry(app: App, state: ConversationState) -> list[Message]:
    """Queue again what failed, unless it has got through since, and deliver what can be."""
    with app.lock(f"send-{state.conversation.id}"):
        messages = deliver.undelivered(app, state)
        for message in messages:
            if message.state is Delivery.FAILED:
                _reconsider(app, state, message)
    if deliver.pending(app, state.conversation.id) and messages:
        _dispatch(app, state, messages)
    return [require_not_failed(state, deliver.as_now(app, message)) for message in messages]


def require_not_failed(state: ConversationState, message: Message) -> Message:
    if message.state is Delivery.FAILED:
        hint = f"It is kept: `forkmux send {state.name} --retry` or `--discard`."
        raise ForkmuxError(f"The message did not reach {state.name}. {message.problem}", hint)
    return message


def _reconsider(app: App, state: ConversationState, message: Message) -> None:
    was_handed_over = message.sent is not None and message.submit and state.conversation.agent_id
    # The agent's queue first, since a message moves from there to the transcript.
    if was_handed_over and state.agent.input.has_queued(state.handle(), message.text):
        app.messages.move(message, Delivery.SENT, sent=time.time(), problem=None)
    elif was_handed_over and (turn := _appearance(app, state, message)):
        deliver.arrive(app, message, turn.id)
    else:
        app.messages.move(message, Delivery.QUEUED, sent=None, problem=None)


def _appearance(app: App, state: ConversationState, message: Message) -> Turn | None:
    """By its words alone: other turns may have followed, and any of them fits a long message."""
    turns = transcripts.turns_so_far(app, state)
    return deliver.turn_for(message._replace(text=message.text[:1000]), turns)


def _dispatch(app: App, state: ConversationState, messages: list[Message]) -> None:
    from forkmux.core.delivery import notifications
    from forkmux.core.runs import reviving

    if not state.is_open:
        try:
            state = reviving.revive(app, state, with_messages=False)
        except ForkmuxError as error:
            with app.lock(f"send-{state.conversation.id}"):
                for message in messages:
                    if deliver.as_now(app, message).state.is_pending:
                        app.messages.move(message, Delivery.FAILED, problem=error.cause)
            error.hint += f" The message is kept: `forkmux send {state.name} --retry`."
            raise
    deliver.flush(app, state)
    notifications.expect_answer(app, state)


def tell(app: App, state: ConversationState, text: str) -> bool:
    """Send news of something that has happened, and stands whether or not the news arrives."""
    if state.conversation.id == idle.asker(app):  # it reads our output, and needs no second turn
        app.notice(text)
        return True
    try:
        if not state.remote:
            state.agent.require(Ability.SEND)
        message = send(app, Snapshot(app).of(state.conversation), forkmux_words.marked(text))
    except ForkmuxError as error:
        app.warn(f"{state.name} was not told. {error.cause} {error.hint}")
        return False
    if message.problem:
        app.warn(f"{state.name} was not told. {message.problem}")
    return not message.problem
