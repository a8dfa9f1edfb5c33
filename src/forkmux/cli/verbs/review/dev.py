"""Serve a fork's code on its own port, in a pane beside it.

The command is `dev` in .forkmux.toml. If it runs already, its URL is printed.

examples:
  forkmux dev rate-limit
"""

from forkmux.api import working
from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.present import projects


def configure(parser: Parser) -> None:
    parser.add_ref(optional=True)


def run(args: Args, app: App) -> Report:
    started = working.start_server(app, args.ref)
    return Report(projects.server(started), projects.server_lines(started))
