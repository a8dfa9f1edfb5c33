"""Wait until conversations have finished their turn.

Exits 3 if one waits at a dialog, 1 if one failed, and 124 on a timeout.
"""

from forkmux.api import attending
from forkmux.cli.parser import REF_HELP, seconds
from forkmux.cli.verbs import App, Args, Parser, Report


def configure(parser: Parser) -> None:
    parser.add_argument("refs", nargs="+", metavar="REF", help=REF_HELP)
    parser.add_argument("--timeout", type=seconds, metavar="S", help="give up after S seconds")


def run(args: Args, app: App) -> Report:
    return Report(attending.wait(*args.refs, timeout=args.timeout, call=app))
