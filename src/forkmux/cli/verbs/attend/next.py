"""Go to the next conversation that waits for you."""

import argparse

from forkmux.cli import output
from forkmux.cli.parser import add_json
from forkmux.core.app import App
from forkmux.core.delivery import notifications
from forkmux.core.runs import focus

_NOBODY = "No conversation waits for you."


def configure(parser: argparse.ArgumentParser) -> None:
    add_json(parser)
    # For the tmux key, which runs in no pane and must print nothing.
    parser.add_argument("--client", help=argparse.SUPPRESS)
    parser.add_argument("--pane", help=argparse.SUPPRESS)


def run(args: argparse.Namespace, app: App) -> None:
    if args.client:
        app = app.serving(app.call._replace(pane=args.pane, client=args.client).on_status_line())
    state = notifications.next_waiting(app)
    attach = focus.jump(app, state)[1] if state else None
    if args.json:
        output.say_json(state and state.as_json())
    elif state is None:
        app.notice(_NOBODY)
    elif attach:
        say = app.notice if args.client else output.say
        say(f"{state.name} waits for you. Attach with: {attach}")
