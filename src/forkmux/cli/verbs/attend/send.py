"""Send a message to a conversation, once, keeping the user's draft.

At a dialog, or while the agent is busy, the message is queued and arrives later.
A closed conversation is revived.

examples:
  forkmux send retry 'run the tests again'
  git diff | forkmux send review --prompt-file -
"""

from argparse import ArgumentParser, Namespace

from forkmux.cli import output, text_input
from forkmux.cli.parser import add_json, add_ref
from forkmux.core.app import App
from forkmux.core.conversations.resolve import resolve
from forkmux.core.conversations.state import ConversationState
from forkmux.core.delivery import deliver
from forkmux.core.runs import sending
from forkmux.model.conversation import Delivery, Message, Status
from forkmux.model.errors import ForkmuxError, UsageError
from forkmux.model.text import counted


def configure(parser: ArgumentParser) -> None:
    add_ref(parser)
    parser.add_argument("words", nargs="*", metavar="TEXT", help="the message")
    parser.add_argument("--prompt-file", metavar="FILE", help="read it from a file; - is stdin")
    add = parser.add_argument_group("messages that have not arrived").add_mutually_exclusive_group()
    add.add_argument("--pending", action="store_true", help="show them")
    add.add_argument("--retry", action="store_true", help="send them again")
    add.add_argument("--discard", action="store_true", help="drop them")
    add_json(parser)


def run(args: Namespace, app: App) -> None:
    text = text_input.one_of([" ".join(args.words)], args.prompt_file)
    if (text is None) != (args.pending or args.retry or args.discard):
        raise UsageError("send needs a message, or else one of its flags.", "See `--help`.")
    state = resolve(app, args.ref)
    if text is None:
        return _manage(args, app, state)
    message = sending.send(app, state, text)
    if message.state is Delivery.FAILED:
        raise ForkmuxError(
            f"The message did not reach {state.name}. {message.problem}",
            f"It is kept: `forkmux send {state.name} --retry` or `--discard`.",
        )
    if args.json:
        return output.say_json(_as_json(state, message))
    return output.say(_outcome(state, message))


def _manage(args: Namespace, app: App, state: ConversationState) -> None:
    if args.discard:
        messages = deliver.discard(app, state)
    else:
        messages = sending.retry(app, state) if args.retry else deliver.undelivered(app, state)
    if args.json:
        return output.say_json([_as_json(state, message) for message in messages])
    for message in messages:
        output.say((f"[{message.state}] {message.problem or ''}", "dim"), f"\n{message.text}\n")
    verb = "Dropped" if args.discard else "Retried" if args.retry else "Undelivered:"
    return output.say(f"{verb} {counted(len(messages), 'message')}.")


def _outcome(state: ConversationState, message: Message) -> str:
    if message.state is Delivery.ARRIVED:
        return f"Sent to {state.name}."
    if message.state is Delivery.SENT and message.problem:
        return f"Handed to {state.name}, but not confirmed: {message.problem}"
    until = {Status.WAITING: "its dialog is answered", Status.BUSY: "its turn has ended"}
    return f"Queued for {state.name}. It arrives when {until.get(state.status, 'that is safe')}."


def _as_json(state: ConversationState, message: Message) -> dict[str, object]:
    facts = {"state": message.state, "text": message.text, "problem": message.problem}
    return {"id": state.conversation.id, "name": state.name, **facts}
