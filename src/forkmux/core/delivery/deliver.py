"""Getting a message into a conversation exactly once, without ever typing blind.

A message is QUEUED until the agent can take it, SENT from just before it is handed over, and
ARRIVED once it shows in the transcript. One is under way at a time, and none is sent twice.
"""

import re
import time
from collections.abc import Sequence

from forkmux.agents import Ability, base
from forkmux.core import App
from forkmux.core.conversations import ConversationState, Snapshot, limits, transcripts
from forkmux.core.conversations.snapshot import look_again, observe_again
from forkmux.model import ForkmuxError, UsageError, printable
from forkmux.model.conversation import Delivery, Message, Status
from forkmux.model.go_on.limits import Handling
from forkmux.model.turns import Turn
from forkmux.store.go_on import limit_watch
from forkmux.store.operations import Phase
from forkmux.system import files, log, processes, programs, waiting

LONGEST_MESSAGE = 2_000_000  # characters
_OWN_TIMEOUT = 20  # seconds that a command tries by itself, before a delivery worker takes over
_AT_ONCE = 0.1  # seconds; a message that is older has waited for something, such as a worker
_SAVE_TIMEOUT = 1.5  # seconds for an idle agent to save its turn. After Esc, it has no ending
_ARRIVAL_TIMEOUT = 90  # seconds from the handing over, judged only while the agent is idle


def discard(app: App, state: ConversationState) -> list[Message]:
    with app.lock(f"send-{state.conversation.id}"):
        messages = undelivered(app, state)
        for message in messages:
            app.messages.drop(message.id)
            log.write("message", id=message.id, conversation=message.conversation, state="dropped")
    return messages


def undelivered(app: App, state: ConversationState) -> list[Message]:
    return [m for m in app.messages.undelivered() if m.conversation == state.conversation.id]


def check_text(text: str) -> None:
    if not text.strip():
        raise UsageError("The message is empty.", "Give some text.")
    if len(text) > LONGEST_MESSAGE:
        cause = f"The text is longer than {LONGEST_MESSAGE:,} characters."
        raise UsageError(cause, "Save it in a file, and ask the agent to read that.")


def queue(
    app: App,
    conversation: str,
    text: str,
    *,
    submit: bool = True,
    sent: float | None = None,
    message_id: str | None = None,
) -> Message:
    """`sent` is for a first prompt that the agent is given as an argument."""
    check_text(text)
    state = Delivery.SENT if sent else Delivery.QUEUED
    key = message_id or files.new_id()
    message = Message(key, conversation, text, time.time(), state, submit, sent)
    app.messages.add(message)
    log.write("message", id=message.id, conversation=conversation, state=state)
    return message


def queue_first(app: App, conversation: str, text: str) -> Message:
    """Ahead of those that wait, which then count as sent after it. Call inside a transaction."""
    queued = [m for m in pending(app, conversation) if m.state is Delivery.QUEUED]
    first = queue(app, conversation, text)
    for place, message in enumerate(queued, 1):
        app.messages.update(message.id, created=first.created + place / 1e6)
    return first


def flush(app: App, state: ConversationState) -> None:
    """Deliver what can be delivered now, and leave the rest to a delivery worker."""

    def settled() -> bool:
        nonlocal state
        state = look_again(app, state)
        message = advance(app, state)
        if message is None:
            return True
        held_up = state.status.is_mid_turn or not state.is_open or _is_kept_back(app, state)
        return held_up and not _is_fresh(message)

    if pending(app, state.conversation.id):
        if app.config.on_limit:
            limit_watch.wake()
        try:
            waiting.until(settled, _OWN_TIMEOUT, first=0.06)
        finally:  # also after Ctrl-C
            leave_to_worker(app, state)


def leave_to_worker(app: App, state: ConversationState) -> None:
    if state.is_open and pending(app, state.conversation.id):
        programs.detach(programs.own("forkmux.runtime.courier", state.conversation.id))


def restart_workers(app: App, conversations: Sequence[str]) -> None:
    # An agent that is still being opened must not get its messages before it has been checked.
    under_way = (op for op in app.operations.needing_attention(0) if op.state == Phase.RUNNING)
    stranded = {key for key in conversations if not _has_worker(app, key)}
    if stranded and not any(processes.identified(op.owner) for op in under_way):
        for state in Snapshot(app).open():
            if state.conversation.id in stranded:
                leave_to_worker(app, state)


def is_on_its_way(app: App, message: Message) -> bool:
    """Whether nothing has gone wrong with an undelivered message."""
    return not message.problem and (_is_fresh(message) or _has_worker(app, message.conversation))


def _has_worker(app: App, conversation: str) -> bool:
    with app.lock(f"courier-{conversation}", wait=False) as is_free:
        return not is_free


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
        waiting.until(finished, None, slowest=0.5)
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
                app.messages.move(message, Delivery.FAILED, problem=f"{error.cause} {error.hint}")
            if (now := as_now(app, message)).state.is_pending:
                return now
            state = observe_again(state) or state
    return None


def pending(app: App, conversation: str) -> list[Message]:
    return [message for message in app.messages.to(conversation) if message.state.is_pending]


def as_now(app: App, message: Message) -> Message:
    """Its row goes when a later message arrives."""
    return app.messages.get(message.id) or message._replace(state=Delivery.ARRIVED)


def failed(app: App, conversation: str) -> list[Message]:
    return [m for m in app.messages.to(conversation) if m.state is Delivery.FAILED]


def turn_for(message: Message, turns: Sequence[Turn]) -> Turn | None:
    """The turn that a message began. Agents may frame its text, or put a long one in a file."""
    if message.turn:
        return next((turn for turn in turns if turn.id == message.turn), None)
    words = _letters(message.text[:1000])[:60]
    is_long = len(message.text.encode()) > base.LONGEST_ARGUMENT
    later = (turn for turn in turns if turn.began_since(message.sent or message.created))
    return next((turn for turn in later if is_long or words in _letters(turn.prompt)), None)


def _hand_over(app: App, state: ConversationState, message: Message) -> None:
    if not state.instance or state.status.is_mid_turn or state.is_starting:
        return
    _await_end_of_turn(app, state, message)
    if _is_kept_back(app, state):
        return
    if state.conversation.agent_id:
        state.agent.launcher.after_start(state.handle())
    # Written first: after a crash it may be missing, which shows, but it is never doubled.
    app.messages.move(message, Delivery.SENT, sent=time.time())
    if message.submit:
        result = state.agent.input.deliver(state.instance, message.text)
    else:
        filled = state.agent.input.prefill(state.instance, message.text)
        result = base.Handover.DONE if filled else base.Handover.NOT_NOW
    if result is base.Handover.UNSURE:  # it stays SENT, and the transcript will tell
        app.messages.update(message.id, problem=f"{state.agent.spec.title} has not reacted yet.")
    elif result is base.Handover.NOT_NOW:
        if not state.pane:
            raise ForkmuxError("It runs outside tmux.", "Quit it there, and forkmux can open it.")
        app.messages.move(message, Delivery.QUEUED, sent=None)
    elif not message.submit:
        app.messages.drop(message.id)


def _await_end_of_turn(app: App, state: ConversationState, message: Message) -> None:
    """Claude Code is idle a moment before it has saved how its turn ended, as at a usage limit."""
    now, opened = time.time(), state.run.started if state.run else 0
    has_waited = opened < message.created < now - _AT_ONCE
    if not (has_waited and state.pane and state.pane.last_active > now - 2 * _SAVE_TIMEOUT):
        return

    def is_saved() -> bool:
        turns = transcripts.turns_if_readable(app, state)
        return not turns or turns[-1].has_ending

    waiting.until(is_saved, _SAVE_TIMEOUT, first=0.1)


def _is_kept_back(app: App, state: ConversationState) -> bool:
    """Messages from before a usage limit would only meet it too. A later one takes them along."""
    queued = pending(app, state.conversation.id)
    limit = limits.met_since(app, state, queued[-1].created) if queued else None
    if limit is None:
        return False
    return limit.stands(time.time()) or limit.handling not in (None, Handling.OVER)


def _confirm(app: App, state: ConversationState, message: Message) -> None:
    waited = time.time() - (message.sent or 0)
    overdue = state.status is Status.IDLE and waited > _ARRIVAL_TIMEOUT

    def its_turn() -> Turn | None:
        turns = transcripts.turns_so_far(app, state)
        transcripts.count_inherited(app, state.conversation, turns)  # while they are at hand
        return turn_for(message, turns)

    is_readable = state.agent.can(Ability.READ)
    # It may have been idle for only a moment, since a start-up dialog was answered.
    if is_readable and (turn := waiting.until(its_turn, 5 if overdue else 0)):
        arrive(app, message, turn.id)
    elif not is_readable and (state.status is Status.BUSY or waited > 2):
        arrive(app, message, None)
    elif not state.is_open or overdue:
        problem = "It was handed over, but has not appeared in the conversation."
        app.messages.move(message, Delivery.FAILED, problem=problem)


def arrive(app: App, message: Message, turn: str | None) -> None:
    for earlier in app.messages.to(message.conversation):
        if earlier.state is Delivery.ARRIVED:  # `wait` needs only the last
            app.messages.drop(earlier.id)
    app.messages.move(message, Delivery.ARRIVED, problem=None, turn=turn)


def _is_fresh(message: Message) -> bool:
    """Just handed over, so the agent is likely busy with this very message."""
    return message.sent is not None and time.time() - message.sent < 3


def _letters(text: str) -> str:
    return re.sub(r"\W", "", printable(text))
