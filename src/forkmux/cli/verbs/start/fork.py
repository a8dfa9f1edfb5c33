"""Fork a conversation into its own git worktree and tmux session.

examples:
  forkmux fork webapp --to codex --lane tests/ --prompt 'write the missing tests'
  forkmux fork --at -1
"""

from argparse import ArgumentParser, Namespace

from forkmux.cli import forking
from forkmux.cli.parser import add_ref
from forkmux.core.app import App
from forkmux.workflows.fork.fork import fork
from forkmux.workflows.fork.request import FORK


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s [REF] [OPTIONS]"
    add_ref(parser, optional=True)
    forking.add_options(parser, FORK)


def run(args: Namespace, app: App) -> None:
    forking.finish(app, args, fork(app, forking.request(args, FORK)))
