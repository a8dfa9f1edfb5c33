"""List the conversations that need you, most urgent first.

One needs you when it is waiting at a dialog, has failed, is limited, has a
conflict, or is done with a turn that you have not seen.

Use it to see what to do next. `ls` also lists those that need nothing.
"""

from forkmux.api import attending
from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.present import listing
from forkmux.workflows.attend import inbox


def configure(parser: Parser) -> None:
    parser.add_argument("--seen", metavar="REF", help="mark this one as seen, and list the rest")


def run(args: Args, app: App) -> Report:
    if args.json:
        return Report(attending.inbox(seen=args.seen, call=app))
    if args.seen is not None:
        inbox.dismiss(app, args.seen)
    items = inbox.items(app)
    return Report(None, listing.inbox(items, bool(items) and inbox.misses_visits(app)))
