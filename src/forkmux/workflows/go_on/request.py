"""What can be asked of `continue`, and what comes of it."""

from forkmux.core.conversations import ConversationState
from forkmux.model import NamedTuple, NeedsUser
from forkmux.model.conversation import Message, Permission


class ContinueRequest(NamedTuple):
    agent: str | None = None  # None is the first of `on_limit` that can
    model: str | None = None
    mode: Permission | None = None
    name: str | None = None
    prompt: str | None = None
    timeout: float | None = None  # for the end of a turn that is under way
    unattended: bool = False  # `on_limit` asks, and nobody is there to answer a dialog
    host: str | None = None  # None is the machine that it is on
    yes: bool = False  # its changes to the agents' settings may come home unasked


class Continued(NamedTuple):
    state: ConversationState
    earlier: ConversationState | None  # None if it goes on in the same conversation
    message: Message | None  # what sets it to work. Without one, it waits for the user
    mode: str | None = None  # a sentence on what it may do


class InUse(NeedsUser):
    """The conversation cannot be handed to any agent now."""
