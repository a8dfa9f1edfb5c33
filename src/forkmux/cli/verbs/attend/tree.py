"""Show a topic: its root conversation and all the forks below.

On a terminal it is the screen of prefix+T: type to filter, and Enter jumps.
"""

from argparse import ArgumentParser, Namespace

from forkmux.cli import listing, output
from forkmux.cli.parser import add_json, add_ref
from forkmux.core.app import App
from forkmux.core.conversations.resolve import resolve
from forkmux.core.conversations.snapshot import Snapshot


def configure(parser: ArgumentParser) -> None:
    add_ref(parser, optional=True)
    parser.add_argument("--print", action="store_true", help="print it, even on a terminal")
    add_json(parser)


def run(args: Namespace, app: App) -> None:
    snapshot = Snapshot(app)
    current = resolve(app, args.ref, snapshot, eldest=True)
    if output.has_terminal() and not (args.json or args.print):
        from forkmux.tui import tree

        tree.show(app, current)
        return
    outline = snapshot.tree.outline(snapshot.tree.root(current.conversation))
    rows = [(guide, snapshot.of(conversation)) for guide, conversation in outline]
    if args.json:
        output.say_json([state.as_json() for _, state in rows])
    else:
        listing.table(rows)
