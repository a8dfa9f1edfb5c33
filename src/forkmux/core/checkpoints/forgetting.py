"""Deleting conversations' checkpoints for good."""

from collections.abc import Sequence

from forkmux.core import App, journal
from forkmux.model.conversation import Conversation
from forkmux.store.checkpoints import store as stores, upkeep


def has_any(conversation: Conversation) -> bool:
    key = conversation.agent_id
    return key is not None and any(store.mentions([key]) for store in stores.everything())


def forget(app: App, conversations: Sequence[Conversation]) -> None:
    """With their rewinds, which keep files for `undo`."""
    for conversation in conversations:
        for operation in app.operations.rewinds_of(conversation.id):
            journal.expire(app, operation)
    keys = [conversation.agent_id for conversation in conversations if conversation.agent_id]
    for store in stores.everything():
        if store.mentions(keys):
            with app.progress_if_slow("Deleting the checkpoints"):
                upkeep.tidy(store, app.config, app.environ, forget=keys)
