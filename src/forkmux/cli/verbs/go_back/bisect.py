"""Find the first turn after which a check fails.

The check runs in scratch worktrees, and never in your files. As with
`git bisect run`, exit code 0 is good, 125 skips a turn, and any other below 128
is bad.

examples:
  forkmux bisect --check 'pytest -q tests/test_upload.py'
  forkmux bisect webapp--codex
"""

from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.present.go_back import bisect as bisected
from forkmux.workflows.go_back import bisect, log


def configure(parser: Parser) -> None:
    parser.add_ref(optional=True)
    about = "a shell command (default: `check` in .forkmux.toml)"
    parser.add_argument("--check", metavar="CMD", help=about)


def run(args: Args, app: App) -> Report:
    found = bisect.bisect(app, log.meant(app, args.ref), args.check)
    return Report(bisected.record(found), bisected.lines(found))
