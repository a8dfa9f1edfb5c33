"""Print a conversation's last answer, or its last turns."""

from forkmux.api import attending
from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.model import ForkmuxError
from forkmux.present import messages


def configure(parser: Parser) -> None:
    parser.add_ref(optional=True)
    about = "the last N prompts and answers"
    parser.add_argument("-n", "--turns", "--last", type=int, metavar="N", help=about)


def run(args: Args, app: App) -> Report:
    reading = attending.read(args.ref, turns=1 if args.turns is None else args.turns, call=app)
    if args.json or args.turns:
        return Report(reading, messages.transcript(reading))
    if not reading.answer:
        hint = f"Try `forkmux wait {reading.name}`, or --turns 2 for the turn before."
        raise ForkmuxError(f"{reading.name} has not answered its last prompt.", hint)
    return Report(reading, [reading.answer])
