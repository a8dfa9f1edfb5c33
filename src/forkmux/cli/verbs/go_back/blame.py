"""Show which prompt wrote a line, and what the agent said.

The line is followed through later edits, renames, applies and commits.

examples:
  forkmux blame src/upload.py:88
"""

from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.present.go_back import blame as blamed
from forkmux.workflows.go_back import blame


def configure(parser: Parser) -> None:
    parser.add_argument("place", metavar="PATH:LINE", help="a line of a file as it is now")


def run(args: Args, app: App) -> Report:
    verdict = blame.blame(app, *blame.locate(app, args.place))
    return Report(blamed.record(verdict) if args.json else None, blamed.lines(verdict))
