"""Messages for a conversation on a host. The host queues and delivers them."""

from forkmux.core import App
from forkmux.core.hosts import connection, requests, unanswered
from forkmux.model import ForkmuxError
from forkmux.model.conversation import Conversation, Message
from forkmux.model.hosts import Unreachable


def send(app: App, conversation: Conversation, text: str) -> Message:
    host = conversation.host or ""
    with unanswered.attempt(app, "send", conversation.id, text) as attempt:
        asked = requests.Send(conversation.id, attempt.id, text)
        try:
            sent, is_repeat = connection.ask(app, host, asked, requests.Messages)
        except Unreachable as error:
            error.cause += " The message may or may not have arrived."
            error.hint = "Send the same text again. It will arrive only once."
            raise
    if is_repeat and attempt.is_repeat:
        app.warn(
            "This text had got through with the command that was cut, so it was not sent twice. "
            "To say it a second time, send it again."
        )
    if len(sent) != 1:
        raise ForkmuxError(f"{host} did not say what became of the message.", "Read the fork.")
    return sent[0]._replace(id=attempt.id, conversation=conversation.id, text=text)


def undelivered(app: App, conversation: Conversation, action: str) -> list[Message]:
    asked = requests.Undelivered(conversation.id, action)
    return list(connection.ask(app, conversation.host or "", asked, requests.Messages).messages)
