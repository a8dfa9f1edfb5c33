"""The step of `continue`. The fork that it makes is an operation of its own."""

from forkmux.core import App
from forkmux.core.runs import giving_back
from forkmux.model import NamedTuple
from forkmux.model.conversation import Delivery


class HandedOn(NamedTuple):
    conversation: str  # the new one
    replaced: str
    window: str | None  # that the old one was in
    was_open: bool
    message: str  # the id of the one that sets the new one to work

    def reverse(self, app: App) -> None:
        app.messages.drop(self.message)
        for message in app.messages.to(self.conversation):
            if message.state in (Delivery.QUEUED, Delivery.FAILED):
                app.messages.update(message.id, conversation=self.replaced)
        old, new = self.replaced, self.conversation
        giving_back.give_back(app, old, new, self.window, was_open=self.was_open)
