"""End a conversation's program. Its history stays.

If forkmux opened it, all that it started ends too.
"""

from argparse import ArgumentParser, Namespace

from forkmux.cli import output
from forkmux.cli.parser import add_json, add_ref
from forkmux.core.app import App
from forkmux.core.conversations.resolve import resolve
from forkmux.core.conversations.snapshot import Snapshot
from forkmux.core.runs import stopping


def configure(parser: ArgumentParser) -> None:
    add_ref(parser)
    add_json(parser)


def run(args: Namespace, app: App) -> None:
    state = resolve(app, args.ref)
    stopping.stop(app, state)
    after = Snapshot(app).of(state.conversation)
    if args.json:
        output.say_json(after.as_json())
    elif after.is_open:
        output.say(f"Closed {state.name} here, but its agent keeps it running elsewhere.")
    else:
        output.say(
            f"Stopped {state.name}." if state.is_open else f"{state.name} is closed already."
        )
