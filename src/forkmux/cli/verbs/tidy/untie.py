"""Let a child outlive its parent."""

from argparse import ArgumentParser, Namespace

from forkmux.cli import output
from forkmux.cli.parser import add_json, add_ref
from forkmux.core.app import App
from forkmux.core.conversations.resolve import resolve
from forkmux.core.runs import stopping


def configure(parser: ArgumentParser) -> None:
    add_ref(parser, optional=True)
    add_json(parser)


def run(args: Namespace, app: App) -> None:
    state = resolve(app, args.ref)
    was_tied = stopping.untie(app, state)
    if args.json:
        output.say_json(state.as_json())
    else:
        output.say(f"{state.name} {'will now outlive its parent' if was_tied else 'is not tied'}.")
