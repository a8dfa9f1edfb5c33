"""Propose a .forkmux.toml, so that the project runs in a worktree.

It says what to copy into each worktree, and how to set up, check and serve the
project. The proposal comes from what is found: uv, pip, Poetry, npm, pnpm,
yarn, Cargo, Go and a Makefile. Once you agree, it is written and trusted.
"""

from forkmux.api import working
from forkmux.cli import output
from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.present import projects


def configure(parser: Parser) -> None:
    parser.add_yes()


def run(args: Args, app: App) -> Report:
    written = working.init(confirm=output.confirming(args), call=app)
    return Report(written, projects.written_lines(written))
