"""Print the folder of a fork's worktree.

examples:
  cd "$(forkmux path rate-limit)"
"""

from forkmux.api import working
from forkmux.cli.verbs import App, Args, Parser, Report


def configure(parser: Parser) -> None:
    parser.add_ref(optional=True)


def run(args: Args, app: App) -> Report:
    path = working.path(args.ref, call=app)
    return Report({"path": path}, [path])
