"""Reading a message from a file, awaiting its answer, and seeing to those that have not arrived."""

from typing import BinaryIO, Literal

from forkmux.core import App
from forkmux.core.conversations import ConversationState
from forkmux.core.delivery import await_turn, deliver
from forkmux.core.runs import sending
from forkmux.model import UsageError
from forkmux.model.conversation import Message
from forkmux.system import files

Action = Literal["pending", "retry", "discard"]


def read_text(stream: BinaryIO, source: str) -> str:
    data = stream.read(deliver.LONGEST_MESSAGE + 1)
    if len(data) > deliver.LONGEST_MESSAGE:
        cause = f"{source} is larger than {deliver.LONGEST_MESSAGE // 10**6} MB."
        raise UsageError(cause, "Ask the agent to read the file instead.")
    text = files.decode(data, source).replace("\r\n", "\n").replace("\r", "\n")
    if not (words := text.rstrip()):
        raise UsageError(f"{source} is empty.", "Put the text in it.")
    return words + text[len(words) :].partition("\n")[0]  # less only the blank lines at its end


def await_answer(
    app: App, state: ConversationState, message: Message | None, timeout: float | None
) -> tuple[ConversationState, str]:
    """The answer in the turn that `message` began, whatever has been asked since."""
    watch = await_turn.Watch(app, state, message)
    await_turn.follow([watch], timeout)
    return watch.state, watch.answer


def undelivered(app: App, state: ConversationState, action: Action) -> list[Message]:
    """Those that have not arrived, as they are after the action."""
    if action == "retry":
        return sending.retry(app, state)
    if action == "discard":
        return deliver.discard(app, state)
    return deliver.undelivered(app, state)
