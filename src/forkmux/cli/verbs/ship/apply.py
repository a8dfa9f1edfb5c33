"""Bring a fork's work into its parent's files, uncommitted.

HEAD and the index do not move. On a conflict nothing changes, and the exit
code is 3. A later apply brings only what is new, and `undo` takes it out again.

Use `land` for a commit or a pull request, and `pick` for the winner of a race.

examples:
  forkmux apply webapp--codex
  forkmux apply webapp--codex -- src/upload.py docs
"""

from forkmux.api import reviewing
from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.present import work


def configure(parser: Parser) -> None:
    parser.add_ref(optional=True)
    parser.add_paths("apply only these files, folders or patterns; the rest stays in its diff")
    parser.add_timeout()


def run(args: Args, app: App) -> Report:
    applied = reviewing.apply(args.ref, paths=args.words, timeout=args.timeout, call=app)
    return Report(applied, work.applied_lines(applied))
