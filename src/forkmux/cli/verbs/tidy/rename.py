"""Give a conversation another name."""

from forkmux.cli.output import Report
from forkmux.cli.parser import Args, Parser
from forkmux.core.app import App
from forkmux.core.conversations.resolve import resolve
from forkmux.present import shapes
from forkmux.workflows.manage.rename import rename


def configure(parser: Parser) -> None:
    parser.add_ref()
    parser.add_argument("name", metavar="NAME", help="one that no other conversation has")


def run(args: Args, app: App) -> Report:
    before = resolve(app, args.ref)
    after = rename(app, before, args.name)
    return Report(shapes.conversation(after), [f"{before.name} is now {after.name}."])
