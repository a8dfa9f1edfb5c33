"""Getting a message into a conversation exactly once, without ever typing blind.

A message is QUEUED until the agent can take it, SENT from just before it is handed over, and
ARRIVED once it shows in the transcript. One is under way at a time, and none is sent twice.
"""

import re
import time
from collections.abc import Sequence

from forkmux.agents.base import LONGEST_ARGUMENT, Handover
from forkmux.agents.family import Ability
from forkmux.model.conversation import Delivery, Message, Status
from forkmux.model.errors import ForkmuxError, UsageError
from forkmux.model.text import printable
from forkmux.model.turns import Turn
from forkmux.store import database
from forkmux.system import files, programs
from forkmux.system.waiting import until
from forkmux.workflows import enrol, transcripts
from forkmux.workflows.app import App
from forkmux.workflows.survey import Survey, look_again
from forkmux.workflows.view import View

LONGEST_MESSAGE = 2_000_000  # characters
_OWN_PATIENCE = 20  # seconds that a command tries by itself, before a courier takes over
_ARRIVAL_PATIENCE = 90  # seconds from the handing over, judged only while the agent is idle
_PENDING = (Delivery.QUEUED, Delivery.SENT)


def send(app: App, view: View, text: str) -> Message:
    """Deliver `text`, or queue it if that is not safe now. A closed conversation is revived."""
    view.agent.require(Ability.SEND, "Type it in its pane.")
    check_text(text)
    if not view.tracked and not view.is_open:  # first, so that it gets no row if it cannot open
        from forkmux.workflows import navigate

        view = navigate.revive(app, view)
    with database.transaction(app.database):
        if not view.tracked:
            enrol.track(app, view.conversation, view.settings())
            view.tracked = True
        message = queue(app, view.conversation.id, text)
    return _dispatch(app, view, [message])[0]


def retry(app: App, view: View) -> list[Message]:
    """Queue again what failed, unless it has got through since, and deliver what can be."""
    with app.lock(f"send-{view.conversation.id}"):
        messages = undelivered(app, view)
        for message in messages:
            if message.state is Delivery.FAILED:
                _reconsider(app, view, message)
    if pending(app, view.conversation.id) and messages:
        return _dispatch(app, view, messages)
    return _as_now(app, messages)


def _reconsider(app: App, view: View, message: Message) -> None:
    was_handed_over = message.sent is not None and message.submit and view.conversation.agent_id
    # The agent's queue first, since a message moves from there to the transcript.
    if was_handed_over and view.agent.has_queued(view.handle(), message.text):
        app.messages.update(message.id, state=Delivery.SENT, sent=time.time(), problem=None)
    elif was_handed_over and _has_appeared(message, transcripts.turns_so_far(app, view)):
        _arrive(app, message)
    else:
        app.messages.update(message.id, state=Delivery.QUEUED, sent=None, problem=None)


def _has_appeared(message: Message, turns: Sequence[Turn]) -> bool:
    """By its words alone: other turns may have followed, and any of them fits a long message."""
    return turn_for(message._replace(text=message.text[:1000]), turns) is not None


def discard(app: App, view: View) -> list[Message]:
    with app.lock(f"send-{view.conversation.id}"):
        messages = undelivered(app, view)
        for message in messages:
            app.messages.drop(message.id)
    return messages


def undelivered(app: App, view: View) -> list[Message]:
    return [m for m in app.messages.undelivered() if m.conversation == view.conversation.id]


def _dispatch(app: App, view: View, messages: list[Message]) -> list[Message]:
    from forkmux.workflows import attention, navigate  # both import this module

    if not view.is_open:
        try:
            view = navigate.revive(app, view, with_messages=False)
        except ForkmuxError as error:
            with app.lock(f"send-{view.conversation.id}"):
                for message in _as_now(app, messages):
                    if message.state in _PENDING:
                        _fail(app, message, error.cause)
            error.hint += f" The message is kept: `forkmux send {view.name} --retry`."
            raise
    flush(app, view)
    attention.expect_answer(app, view)
    return _as_now(app, messages)


def _as_now(app: App, messages: list[Message]) -> list[Message]:
    return [app.messages.get(m.id) or m._replace(state=Delivery.ARRIVED) for m in messages]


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


def flush(app: App, view: View) -> None:
    """Deliver what can be delivered now, and leave the rest to a courier."""

    def settled() -> bool:
        nonlocal view
        view = look_again(app, view)
        message = advance(app, view)
        held_up = view.status in (Status.BUSY, Status.WAITING) or not view.is_open
        return message is None or (held_up and not _is_fresh(message))

    if pending(app, view.conversation.id):
        until(settled, _OWN_PATIENCE, first=0.06)
    if view.is_open and pending(app, view.conversation.id):
        programs.detach(programs.own("forkmux.runtime.courier", view.conversation.id))


def carry(app: App, conversation_id: str) -> None:
    """A courier's whole life. It ends when nothing is pending, or the conversation closes."""
    conversation = app.conversations.get(conversation_id)
    if conversation is None:
        return
    with app.lock(f"courier-{conversation_id}"):
        view = Survey(app).of(conversation)

        def finished() -> bool:
            nonlocal view
            view = look_again(app, view)
            return advance(app, view) is None or not view.is_open

        before = failed(app, conversation_id)
        until(finished, None, slowest=0.5)
    if view.pane and len(failed(app, conversation_id)) > len(before):
        view.pane.server.tell(f"A message did not reach {view.name}. See `forkmux ls`.")


def advance(app: App, view: View) -> Message | None:
    """Take whatever steps are possible now. Returns the first message that is still pending."""
    with app.lock(f"send-{view.conversation.id}"):
        for message in pending(app, view.conversation.id):
            try:
                step = _hand_over if message.state is Delivery.QUEUED else _confirm
                step(app, view, message)
            except ForkmuxError as error:
                _fail(app, message, f"{error.cause} {error.hint}")
            if (now := app.messages.get(message.id)) and now.state in _PENDING:
                return now
            view = view.again() or view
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


def _hand_over(app: App, view: View, message: Message) -> None:
    if not view.instance or view.status in (Status.BUSY, Status.WAITING):
        return
    if view.sighting and view.sighting.starting:
        return
    if view.conversation.agent_id:
        view.agent.after_start(view.handle())
    # Written first: after a crash it may be missing, which shows, but it is never doubled.
    app.messages.update(message.id, state=Delivery.SENT, sent=time.time())
    if message.submit:
        result = view.agent.deliver(view.instance, message.text)
    else:
        filled = view.agent.prefill(view.instance, message.text)
        result = Handover.DONE if filled else Handover.NOT_NOW
    if result is Handover.UNSURE:  # it stays SENT, and the transcript will tell
        app.messages.update(message.id, problem=f"{view.agent.family.title} has not reacted yet.")
    elif result is Handover.NOT_NOW:
        if not view.pane:
            raise ForkmuxError("It runs outside tmux.", "Quit it there, and forkmux can open it.")
        app.messages.update(message.id, state=Delivery.QUEUED, sent=None)
    elif not message.submit:
        app.messages.drop(message.id)


def _confirm(app: App, view: View, message: Message) -> None:
    waited = time.time() - (message.sent or 0)
    overdue = view.status is Status.IDLE and waited > _ARRIVAL_PATIENCE
    if view.agent.can(Ability.READ):
        # It may have been idle for only a moment, since a start-up dialog was answered.
        found = until(lambda: turn_for(message, transcripts.turns_so_far(app, view)), 5 * overdue)
        arrived = found is not None
    else:
        arrived = view.status is Status.BUSY or waited > 2
    if arrived:
        _arrive(app, message)
    elif not view.is_open or overdue:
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
