"""Wait until conversations have finished the turn that was asked of them.

Exits 3 if one waits at a dialog, 1 if one failed, and 124 on a timeout.
"""

from argparse import ArgumentParser, Namespace

from forkmux.cli import output
from forkmux.cli.parser import REF_HELP, add_json, seconds
from forkmux.core.app import App
from forkmux.core.conversations.resolve import resolve
from forkmux.core.conversations.snapshot import Snapshot
from forkmux.core.delivery import await_turn


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("refs", nargs="+", metavar="REF", help=REF_HELP)
    parser.add_argument("--timeout", type=seconds, metavar="S", help="give up after S seconds")
    add_json(parser)


def run(args: Namespace, app: App) -> None:
    snapshot = Snapshot(app)
    states = await_turn.wait(app, [resolve(app, ref, snapshot) for ref in args.refs], args.timeout)
    if args.json:
        output.say_json([state.as_json() for state in states])
