"""Give a conversation another name."""

from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.core.conversations import resolve
from forkmux.present import shapes
from forkmux.workflows.manage.rename import rename


def configure(parser: Parser) -> None:
    parser.add_ref()
    parser.add_argument("name", metavar="NAME", help="one that no other conversation has")


def run(args: Args, app: App) -> Report:
    before = resolve(app, args.ref)
    after = rename(app, before, args.name)
    return Report(shapes.conversation(after), [f"{before.name} is now {after.name}."])
