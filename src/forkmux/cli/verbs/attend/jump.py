"""Go to a conversation, and revive it if it is closed."""

from argparse import ArgumentParser, Namespace

from forkmux.cli import output
from forkmux.cli.parser import add_json, add_ref
from forkmux.core.app import App
from forkmux.core.conversations.resolve import resolve
from forkmux.core.runs import focus


def configure(parser: ArgumentParser) -> None:
    add_ref(parser)
    add_json(parser)


def run(args: Namespace, app: App) -> None:
    state, attach = focus.jump(app, resolve(app, args.ref))
    if args.json:
        output.say_json(state.as_json())
    elif attach:
        output.say(f"{state.name} is open. To see it, run: {attach}")
