"""What was sent to a conversation, and what it answered."""

from collections.abc import Sequence

from forkmux.core.conversations import ConversationState
from forkmux.model import NamedTuple, conversation, counted, forkmux_words, turns
from forkmux.model.attention import Attention
from forkmux.present import shapes
from forkmux.present.cells import Lines

_WAITS_FOR = {conversation.Status.WAITING: "dialog", conversation.Status.BUSY: "turn"}
_WHEN = {"dialog": "its dialog is answered", "turn": "its turn has ended", None: "that is safe"}


class Message(NamedTuple):
    id: str  # the conversation's, as `name` is
    name: str
    state: str  # queued, sent, arrived or failed
    text: str
    problem: str | None
    waits_for: str | None  # "dialog" or "turn", if that has to end before it arrives


class Turn(NamedTuple):
    prompt: str
    answer: str


class Reading(NamedTuple):
    """The fields of a Conversation, and two more."""

    id: str
    name: str
    agent: str
    agent_id: str | None
    parent: str | None
    status: str
    cwd: str
    pane: str | None
    worktree: shapes.Worktree | None
    lane: tuple[str, ...]
    task: str | None
    attention: Attention | None
    host: str | None
    last_seen: float | None
    answer: str  # empty if the last prompt has none yet
    turns: tuple[Turn, ...]


def message(state: ConversationState, sent: conversation.Message) -> Message:
    return Message(
        id=state.conversation.id,
        name=state.name,
        state=sent.state.value,
        text=sent.text,
        problem=sent.problem,
        waits_for=_WAITS_FOR.get(state.status) if sent.state.is_pending else None,
    )


def outcome(sent: Message) -> str:
    if sent.state == conversation.Delivery.ARRIVED:
        return f"Sent to {sent.name}."
    if sent.state == conversation.Delivery.SENT and sent.problem:
        return f"Handed to {sent.name}, but not confirmed: {sent.problem}"
    return f"Queued for {sent.name}. It arrives when {_WHEN[sent.waits_for]}."


def undelivered(messages: Sequence[Message], action: str) -> Lines:
    for one in messages:
        yield [(f"[{one.state}] {one.problem or ''}", "dim"), f"\n{one.text}\n"]
    done = {"pending": "Undelivered:", "retry": "Retried", "discard": "Dropped"}[action]
    yield f"{done} {counted(len(messages), 'message')}."


def reading(state: ConversationState, last: Sequence[turns.Turn]) -> Reading:
    pairs = tuple(Turn(forkmux_words.shown(turn.prompt), turn.answer) for turn in last)
    answer = pairs[-1].answer if pairs else ""
    return Reading(**shapes.conversation(state)._asdict(), answer=answer, turns=pairs)


def transcript(read: Reading) -> Lines:
    for turn in read.turns:
        yield [("> " + turn.prompt.replace("\n", "\n> "), "bold"), f"\n\n{turn.answer}\n"]
