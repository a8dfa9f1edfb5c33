"""Show a fork's own work, committed or not.

What it got from its parent, and what has been applied, is left out. On a
terminal this is `git diff`, with your pager. In a pipe it is a patch that
`git apply` takes.

examples:
  forkmux diff webapp--codex
  forkmux diff webapp--codex --stat
"""

import sys

from forkmux.api import reviewing
from forkmux.cli import output
from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.present import work
from forkmux.present.cells import Aside
from forkmux.workflows.review import paging


def configure(parser: Parser) -> None:
    parser.add_ref(optional=True)
    parser.add_argument("--stat", action="store_true", help="only the files, with line counts")


def run(args: Args, app: App) -> Report:
    if args.stat:
        diff = reviewing.diff(args.ref, patch=False, call=app)
        facts = {key: value for key, value in diff._asdict().items() if key != "patch"}
        return Report(facts, work.diff_lines(diff))
    if args.json:
        return Report(reviewing.diff(args.ref, call=app))
    if sys.stdout.isatty():
        diff = work.diff(paging.page(app, args.ref), patch=None)
    else:
        diff = reviewing.diff(args.ref, binary=True, call=app)
        sys.stdout.buffer.write((diff.patch or "").encode(errors="surrogateescape"))
    if not diff.files:
        output.notice(f"{diff.name} has no work since it was forked or last applied.")
    return Report(diff, map(Aside, work.work_warnings(diff)))
