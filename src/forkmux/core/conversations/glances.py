"""What a screen shows of a conversation on a host. Each look gives up after `host_timeout`."""

from typing import Any, TypeVar

from forkmux.core import App
from forkmux.core.hosts import polling, requests
from forkmux.model import ForkmuxError
from forkmux.model.conversation import Conversation
from forkmux.model.turns import Turn

Reply = TypeVar("Reply")
LONGEST_SCREEN = 300_000  # characters
_LONGEST_SCROLLBACK = 20_000_000


def ask(app: App, conversation: Conversation, request: Any, reply: type[Reply]) -> Reply:
    host = conversation.host or ""
    answer = polling.ask_each(app, {host: request}, reply, may_take_long=True)[host]
    if isinstance(answer, ForkmuxError):
        raise answer
    return answer


def screen(app: App, conversation: Conversation, *, history: bool = False) -> str:
    """What its pane there shows. It may hold any escape sequence."""
    text = ask(app, conversation, requests.Capture(conversation.id, history), requests.Captured)[0]
    return text[-(_LONGEST_SCROLLBACK if history else LONGEST_SCREEN) :]


def last_own_turns(app: App, conversation: Conversation, most: int) -> list[Turn]:
    asked = requests.Read(conversation.id, most)
    turns, last_inherited = ask(app, conversation, asked, requests.History)
    ids = [turn.id for turn in turns]
    inherited = ids.index(last_inherited) + 1 if last_inherited and last_inherited in ids else 0
    return list(turns[inherited:])
