"""Messages on their way to a conversation."""

from collections.abc import Sequence
from typing import Any

from forkmux.model.conversation import Delivery, Message
from forkmux.store.database import Table
from forkmux.system import log


class Messages(Table[Message]):
    name = "messages"
    fields = Message._fields

    def to(self, conversation: str) -> list[Message]:
        """Oldest first."""
        return self._select("WHERE conversation = ? ORDER BY created", conversation)

    def undelivered(self) -> list[Message]:
        states = Delivery.QUEUED, Delivery.SENT, Delivery.FAILED
        return self._select("WHERE state IN (?, ?, ?) ORDER BY created", *states)

    def awaited_by(self) -> list[str]:
        """The conversations that have a message pending."""
        query = (
            "SELECT id FROM conversations WHERE deleted IS NULL AND id IN"
            " (SELECT conversation FROM messages WHERE state IN ('queued', 'sent'))"
        )
        return [conversation for (conversation,) in self._database.execute(query)]

    def move(self, message: Message, state: Delivery, **changes: object) -> None:
        self.update(message.id, state=state, **changes)
        log.write("message", id=message.id, conversation=message.conversation, state=state)

    def _decode(self, row: Sequence[Any]) -> Message:
        message = Message._make(row)
        return message._replace(state=Delivery(message.state), submit=bool(message.submit))
