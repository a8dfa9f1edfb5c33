"""Run the project's check in a fork's worktree.

The command is `check` in .forkmux.toml. The exit code is 0 if it passes, and 1
if not. The result is kept, and is stale once the fork's files change.

examples:
  forkmux check rate-limit
"""

from forkmux.api import working
from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.present import projects


def configure(parser: Parser) -> None:
    parser.add_ref(optional=True)
    about = "show the last result, and run nothing; a stale one exits 1"
    parser.add_argument("--last", action="store_true", help=about)
    parser.add_timeout()


def run(args: Args, app: App) -> Report:
    done = working.check(args.ref, run=not args.last, timeout=args.timeout, call=app)
    holds = done.passed and not (args.last and done.stale)
    return Report(done, projects.check_lines(done), 0 if holds else 1)
