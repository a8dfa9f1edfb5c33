"""How a conversation came to be, from what is recorded. It costs no model call."""

from typing import NamedTuple

from forkmux.core import App
from forkmux.core.conversations import ConversationState, conclusions
from forkmux.model import ForkmuxError
from forkmux.model.conversation import Conversation, Status
from forkmux.model.tree import Tree


class Story(NamedTuple):
    ancestors: list[Conversation]  # from the root down
    excerpt: str | None
    question: str | None
    answer: str | None  # its last
    trouble: str | None  # how it failed, or why it cannot be read


def tell(app: App, state: ConversationState, tree: Tree) -> Story:
    conversation = state.conversation
    ancestors = tree.lineage(conversation)[:-1]
    run = None if state.is_open else app.runs.latest(conversation.id)
    trouble = run.last_lines if run and state.status is Status.FAILED else None
    try:
        turns = conclusions.own_turns(app, state)
    except ForkmuxError as error:
        turns, trouble = [], error.cause
    answer = next((turn.answer for turn in reversed(turns) if turn.answer), None)
    return Story(ancestors, conversation.excerpt, conversation.question, answer, trouble)
