"""Browse one conversation and all its forks.

On a terminal it is the screen of prefix+T: type to filter, and Enter jumps.

`ls` lists every topic.
"""

from forkmux.cli import output
from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.core.conversations import Snapshot, resolve
from forkmux.present import listing, shapes
from forkmux.workflows.attend import inbox


def configure(parser: Parser) -> None:
    parser.add_ref(optional=True)
    parser.add_argument("--print", action="store_true", help="print it, even on a terminal")


def run(args: Args, app: App) -> Report | None:
    is_screen = output.has_terminal() and not (args.json or args.print)
    snapshot = Snapshot(app) if is_screen else inbox.look(app)
    current = resolve(app, args.ref, snapshot, eldest=True)
    if is_screen:
        from forkmux.tui import tree

        tree.show(app, current)
        return None
    outline = snapshot.tree.outline(snapshot.tree.root(current.conversation))
    rows = [(guide, snapshot.of(conversation)) for guide, conversation in outline]
    facts = [shapes.conversation(state) for _, state in rows] if args.json else None
    return Report(facts, [listing.table(rows)])
