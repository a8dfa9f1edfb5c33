"""List every conversation, with the live agents that were never forked."""

from argparse import ArgumentParser, Namespace

from forkmux.cli import listing, output
from forkmux.cli.parser import add_json
from forkmux.core.app import App
from forkmux.core.conversations.snapshot import Snapshot


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--open", action="store_true", help="leave out the closed ones")
    add_json(parser)


def run(args: Namespace, app: App) -> None:
    snapshot = Snapshot(app)
    if args.json:
        states = snapshot.open() if args.open else snapshot.all()
        output.say_json([state.as_json() for state in states])
        return
    outline = (row for root in snapshot.tree.roots() for row in snapshot.tree.outline(root))
    rows = [(guide, snapshot.of(conversation)) for guide, conversation in outline]
    if rows := [("", state) for _, state in rows if state.is_open] if args.open else rows:
        listing.table(rows)
    else:
        output.say("No conversations. Start an agent with `childmux`, or try `forkmux demo`.")
    listing.undelivered(app)
