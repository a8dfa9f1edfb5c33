"""Go to the next conversation that waits at a dialog.

With --inbox it goes to any that needs you, as prefix+N does.
"""

import argparse

from forkmux.cli import output
from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.present import shapes
from forkmux.workflows.attend import attention, inbox


def configure(parser: Parser) -> None:
    parser.add_argument(
        "--inbox", action="store_true", help="go to the next in the inbox, as prefix+N does"
    )
    # For the tmux key, which runs in no pane and must print nothing.
    parser.add_argument("--client", help=argparse.SUPPRESS)
    parser.add_argument("--pane", help=argparse.SUPPRESS)


def run(args: Args, app: App) -> Report | None:
    if args.client:
        app = app.serving(app.call._replace(pane=args.pane, client=args.client).on_status_line())
    if args.inbox:
        return _next_in_inbox(args, app)
    state, attach = attention.to_next_waiting(app)
    if args.json:
        return Report(state and shapes.conversation(state))
    if state is None:
        app.notice("No conversation waits for you.")
    elif attach:
        say = app.notice if args.client else output.say
        say(f"{state.name} waits for you. Attach with: {attach}")
    return None


def _next_in_inbox(args: Args, app: App) -> Report | None:
    visit = inbox.to_next(app)
    if args.json:
        if visit is None:
            return Report(None)
        return Report(
            shapes.conversation(visit.item.state)._replace(attention=visit.item.attention)
        )
    say = app.notice if args.client else output.say
    if visit is None:
        app.notice("No conversation waits for you.")
    elif visit.attach:
        say(f"{visit.item.state.name} needs you. Attach with: {visit.attach}")
    elif not visit.has_pane:
        say(f"{visit.item.state.name} failed. {visit.item.attention.detail}")
    return None
