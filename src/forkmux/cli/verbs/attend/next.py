"""Go to the next conversation that waits for you."""

import argparse

from forkmux.cli import output
from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.present import shapes
from forkmux.workflows.attend import attention


def configure(parser: Parser) -> None:
    # For the tmux key, which runs in no pane and must print nothing.
    parser.add_argument("--client", help=argparse.SUPPRESS)
    parser.add_argument("--pane", help=argparse.SUPPRESS)


def run(args: Args, app: App) -> Report | None:
    if args.client:
        app = app.serving(app.call._replace(pane=args.pane, client=args.client).on_status_line())
    state, attach = attention.to_next_waiting(app)
    if args.json:
        return Report(state and shapes.conversation(state))
    if state is None:
        app.notice("No conversation waits for you.")
    elif attach:
        say = app.notice if args.client else output.say
        say(f"{state.name} waits for you. Attach with: {attach}")
    return None
