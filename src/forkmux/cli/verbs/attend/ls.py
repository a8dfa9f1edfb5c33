"""List every conversation, with its status and folder.

That includes the live agents that were never forked. Use `inbox` for only those
that need you, and the dashboard, plain `forkmux`, to act on them.
"""

from forkmux.api import attending
from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.present import listing
from forkmux.present.cells import Aside, Line
from forkmux.workflows.attend import inbox


def configure(parser: Parser) -> None:
    parser.add_argument("--open", action="store_true", help="leave out the closed ones")


def run(args: Args, app: App) -> Report:
    if args.json:
        return Report(attending.conversations(open_only=args.open, call=app))
    snapshot = inbox.look(app)
    outline = (row for root in snapshot.tree.roots() for row in snapshot.tree.outline(root))
    rows = [(guide, snapshot.of(conversation)) for guide, conversation in outline]
    if args.open:
        rows = [("", state) for _, state in rows if state.is_open]
    nothing = "No conversations. Start an agent with `childmux`, or try `forkmux demo`."
    lines: list[Line] = [listing.table(rows) if rows else nothing]
    for message in app.messages.undelivered():
        if conversation := app.conversations.get(message.conversation):
            lines.append(Aside(listing.undelivered(conversation.name, message)))
    lines += listing.undelivered_on_hosts(state for _, state in rows)
    return Report(None, lines)
