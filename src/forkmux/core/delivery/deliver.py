"""Getting a message into a conversation exactly once, without ever typing blind.

A message is QUEUED until the agent can take it, SENT from just before it is handed over, and
ARRIVED once it shows in the transcript. One is under way at a time, and none is sent twice.
"""

import re
import time
from collections.abc import Sequence

from forkmux.agents.base import LONGEST_ARGUMENT, Handover
from forkmux.agents.spec import Ability
from forkmux.core.app import App
from forkmux.core.conversations import transcripts
from forkmux.core.conversations.snapshot import Snapshot, look_again, observe_again
from forkmux.core.conversations.state import ConversationState
from forkmux.model.conversation import Delivery, Message, Status
from forkmux.model.errors import ForkmuxError, UsageError
from forkmux.model.text import printable
from forkmux.model.turns import Turn
from forkmux.system import files, programs
from forkmux.system.waiting import until

LONGEST_MESSAGE = 2_000_000  # characters
_OWN_TIMEOUT = 20  # seconds that a command tries by itself, before a delivery worker takes over
_ARRIVAL_TIMEOUT = 90  # seconds from the handing over, judged only while the agent is idle
_PENDING = (Delivery.QUEUED, Delivery.SENT)


def discard(app: App, state: ConversationState) -> list[Message]:
    with app.lock(f"send-{state.conversation.id}"):
        messages = undelivered(app, state)
        for message in messages:
            app.messages.drop(message.id)
    return messages


def undelivered(app: App, state: ConversationState) -> list[Message]:
    return [m for m in app.messages.undelivered() if m.conversation == state.conversation.id]


def check_text(text: str) -> None:
    if not text.strip():
        raise UsageError("The message is empty.", "Give some text.")
    if len(text) > LONGEST_MESSAGE:
        raise UsageError(
            f"The text is longer than {LONGEST_MESSAGE:,} characters.",
            "Save it in a file, and ask the agent to read that.",
        )


def queue(
    app: App, conversation: str, text: str, *, submit: bool = True, sent: float | None = None
) -> Message:
    """`sent` is for a first prompt that the agent is given as an argument."""
    check_text(text)
    state = Delivery.SENT if sent else Delivery.QUEUED
    message = Message(files.new_id(), conversation, text, time.time(), state, submit, sent)
    app.messages.add(message)
    return message


def flush(app: App, state: ConversationState) -> None:
    """Deliver what can be delivered now, and leave the rest to a delivery worker."""

    def settled() -> bool:
        nonlocal state
        state = look_again(app, state)
        message = advance(app, state)
        held_up = state.status in (Status.BUSY, Status.WAITING) or not state.is_open
        return message is None or (held_up and not _is_fresh(message))

    if pending(app, state.conversation.id):
        try:
            until(settled, _OWN_TIMEOUT, first=0.06)
        finally:  # also after Ctrl-C
            leave_to_worker(app, state)


def leave_to_worker(app: App, state: ConversationState) -> None:
    if state.is_open and pending(app, state.conversation.id):
        programs.detach(programs.own("forkmux.runtime.courier", state.conversation.id))


def carry(app: App, conversation_id: str) -> None:
    """A delivery worker's whole life: until nothing is pending, or the conversation closes."""
    conversation = app.conversations.get(conversation_id)
    if conversation is None:
        return
    with app.lock(f"courier-{conversation_id}"):
        state = Snapshot(app).of(conversation)

        def finished() -> bool:
            nonlocal state
            state = look_again(app, state)
            return advance(app, state) is None or not state.is_open

        before = failed(app, conversation_id)
        until(finished, None, slowest=0.5)
    if state.pane and len(failed(app, conversation_id)) > len(before):
        state.pane.server.tell(f"A message did not reach {state.name}. See `forkmux ls`.")


def advance(app: App, state: ConversationState) -> Message | None:
    """Take whatever steps are possible now. Returns the first message that is still pending."""
    with app.lock(f"send-{state.conversation.id}"):
        for message in pending(app, state.conversation.id):
            try:
                step = _hand_over if message.state is Delivery.QUEUED else _confirm
                step(app, state, message)
            except ForkmuxError as error:
                _fail(app, message, f"{error.cause} {error.hint}")
            if (now := app.messages.get(message.id)) and now.state in _PENDING:
                return now
            state = observe_again(state) or state
    return None


def pending(app: App, conversation: str) -> list[Message]:
    return [message for message in app.messages.to(conversation) if message.state in _PENDING]


def failed(app: App, conversation: str) -> list[Message]:
    return [m for m in app.messages.to(conversation) if m.state is Delivery.FAILED]


def turn_for(message: Message, turns: Sequence[Turn]) -> Turn | None:
    """The turn that a message began. Agents may frame its text, or put a long one in a file."""
    sent, words = message.sent or 0, _letters(message.text[:1000])[:60]
    long = len(message.text.encode()) > LONGEST_ARGUMENT
    for turn in turns:
        # Agents keep time in whole seconds or in milliseconds.
        slack = 1 if (turn.started or 0) % 1 == 0 else 0.001
        if (turn.started or 0) + slack > sent and (long or words in _letters(turn.prompt)):
            return turn
    return None


def _hand_over(app: App, state: ConversationState, message: Message) -> None:
    if not state.instance or state.status in (Status.BUSY, Status.WAITING):
        return
    if state.observation and state.observation.starting:
        return
    if state.conversation.agent_id:
        state.agent.launcher.after_start(state.handle())
    # Written first: after a crash it may be missing, which shows, but it is never doubled.
    app.messages.update(message.id, state=Delivery.SENT, sent=time.time())
    if message.submit:
        result = state.agent.input.deliver(state.instance, message.text)
    else:
        filled = state.agent.input.prefill(state.instance, message.text)
        result = Handover.DONE if filled else Handover.NOT_NOW
    if result is Handover.UNSURE:  # it stays SENT, and the transcript will tell
        app.messages.update(message.id, problem=f"{state.agent.spec.title} has not reacted yet.")
    elif result is Handover.NOT_NOW:
        if not state.pane:
            raise ForkmuxError("It runs outside tmux.", "Quit it there, and forkmux can open it.")
        app.messages.update(message.id, state=Delivery.QUEUED, sent=None)
    elif not message.submit:
        app.messages.drop(message.id)


def _confirm(app: App, state: ConversationState, message: Message) -> None:
    waited = time.time() - (message.sent or 0)
    overdue = state.status is Status.IDLE and waited > _ARRIVAL_TIMEOUT
    if state.agent.can(Ability.READ):
        # It may have been idle for only a moment, since a start-up dialog was answered.
        found = until(lambda: turn_for(message, transcripts.turns_so_far(app, state)), 5 * overdue)
        arrived = found is not None
    else:
        arrived = state.status is Status.BUSY or waited > 2
    if arrived:
        _arrive(app, message)
    elif not state.is_open or overdue:
        _fail(app, message, "It was handed over, but has not appeared in the conversation.")


def _arrive(app: App, message: Message) -> None:
    for earlier in app.messages.to(message.conversation):
        if earlier.state is Delivery.ARRIVED:  # `wait` needs only the last
            app.messages.drop(earlier.id)
    app.messages.update(message.id, state=Delivery.ARRIVED, problem=None)


def _fail(app: App, message: Message, problem: str) -> None:
    app.messages.update(message.id, state=Delivery.FAILED, problem=problem)


def _is_fresh(message: Message) -> bool:
    """Just handed over, so the agent is likely busy with this very message."""
    return message.sent is not None and time.time() - message.sent < 3


def _letters(text: str) -> str:
    return re.sub(r"\W", "", printable(text))
