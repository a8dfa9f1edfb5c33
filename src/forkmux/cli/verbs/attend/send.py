"""Send a message to a conversation, and keep your draft there.

At a dialog, or while the agent is busy, the message is queued and arrives
later. A closed conversation is revived.

examples:
  forkmux send retry 'run the tests again'
  git diff | forkmux send review --prompt-file -
"""

from forkmux.api import attending
from forkmux.cli import text_input
from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.core.conversations import resolve_work
from forkmux.model import UsageError
from forkmux.present import messages
from forkmux.workflows.attend.messages import undelivered


def configure(parser: Parser) -> None:
    parser.add_ref()
    parser.add_argument("words", nargs="*", metavar="TEXT", help="the message")
    parser.add_argument("--prompt-file", metavar="FILE", help="read it from a file; - is stdin")
    group = parser.add_argument_group("messages that have not arrived")
    add = group.add_mutually_exclusive_group().add_argument
    actions = {"pending": "show them", "retry": "send them again", "discard": "drop them"}
    for action, text in actions.items():
        add(f"--{action}", dest="action", action="store_const", const=action, help=text)


def run(args: Args, app: App) -> Report:
    text = text_input.one_of([" ".join(args.words)], args.prompt_file)
    if (text is None) == (args.action is None):
        raise UsageError("send needs a message, or else one of its flags.", "See `--help`.")
    if text is not None:
        sent = attending.send(args.ref, text, call=app)
        return Report(sent, [messages.outcome(sent)])
    state = resolve_work(app, args.ref)
    found = [messages.message(state, one) for one in undelivered(app, state, args.action)]
    return Report(found, messages.undelivered(found, args.action))
