"""Print every turn of a conversation, without the tool output.

It holds every prompt and answer, the commands and their failures, the files
touched and the open to-dos. No model is called.

For a hand-over, `brief` is shorter.

examples:
  forkmux digest api-docs
  forkmux digest api-docs --budget 20000 --mask
"""

import argparse
import sys

from forkmux.cli import output, source
from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.model import secrets
from forkmux.model.handover import digest

RECOVERS = False
_LEAST_BUDGET = 500


def configure(parser: Parser) -> None:
    source.add_source(parser)
    about = "print at most this many characters, shortening the oldest turns first"
    parser.add_argument("--budget", type=_budget, metavar="CHARS", help=about)
    parser.add_argument("--mask", action="store_true", help="mask likely secrets")


def run(args: Args, app: App) -> None:
    agent, turns, _ = source.load(args, app)
    turns, masked = secrets.mask_turns(turns) if args.mask else (turns, 0)
    pieces = [digest.within(turns, args.budget)] if args.budget else digest.pieces(turns)
    if args.json:
        from forkmux.present import handover

        output.show(args, Report(handover.digest_json(agent, "".join(pieces), turns, masked)))
    else:
        sys.stdout.writelines(pieces)
    source.note_masked(masked)


def _budget(text: str) -> int:
    if not text.isdecimal() or int(text) < _LEAST_BUDGET:
        raise argparse.ArgumentTypeError(f"give a number of characters, at least {_LEAST_BUDGET}")
    return int(text)
