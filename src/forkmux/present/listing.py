"""Conversations as lines and tables."""

from forkmux.model.conversation import Conversation, Kind
from forkmux.model.text import one_line
from forkmux.system import paths


def why(conversation: Conversation) -> str:
    """One line on why it diverged from its parent."""
    if conversation.kind is Kind.ROOT:
        return f"started in {one_line(paths.short(conversation.cwd), 200)}"
    parts = [
        conversation.excerpt and f"on “{one_line(conversation.excerpt, 40)}”",
        conversation.question and one_line(conversation.question, 80),
        conversation.command and f"$ {one_line(conversation.command, 80)}",
    ]
    reason = ": ".join(filter(None, parts)) or f"a {conversation.kind} with no prompt"
    at = conversation.at_turn
    return reason if at is None else f"{reason} (after turn {at})"
