"""Print a conversation's last answer, or its last turns.

For a --cmd child, it prints the end of the command's output.
"""

from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.model import ForkmuxError
from forkmux.present import messages
from forkmux.present.cells import Aside
from forkmux.workflows.attend.messages import last_turns


def configure(parser: Parser) -> None:
    parser.add_ref(optional=True)
    about = "the last N prompts and answers"
    parser.add_argument("-n", "--turns", "--last", type=int, metavar="N", help=about)


def run(args: Args, app: App) -> Report:
    state, turns = last_turns(app, args.ref, 1 if args.turns is None else args.turns)
    reading = messages.reading(state, turns)
    if args.json or args.turns:
        return Report(reading, messages.transcript(reading))
    if not reading.answer and state.conversation.command is not None:
        return Report(reading, [Aside(f"{state.name} has printed nothing.")])
    if not reading.answer:
        hint = f"Try `forkmux wait {reading.name}`, or --turns 2 for the turn before."
        raise ForkmuxError(f"{reading.name} has not answered its last prompt.", hint)
    return Report(reading, [reading.answer])
