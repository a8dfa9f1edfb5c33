"""Give a conversation another name."""

from argparse import ArgumentParser, Namespace

from forkmux.cli import output
from forkmux.cli.parser import add_json, add_ref
from forkmux.core.app import App
from forkmux.core.conversations.resolve import resolve
from forkmux.workflows.manage.rename import rename


def configure(parser: ArgumentParser) -> None:
    add_ref(parser)
    parser.add_argument("name", metavar="NAME", help="one that no other conversation has")
    add_json(parser)


def run(args: Namespace, app: App) -> None:
    state = resolve(app, args.ref)
    old = state.name
    state = rename(app, state, args.name)
    output.say_json(state.as_json()) if args.json else output.say(f"{old} is now {state.name}.")
