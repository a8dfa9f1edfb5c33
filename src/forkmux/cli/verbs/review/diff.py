"""Show a fork's own work, committed or not.

What it got from its parent, and what has been applied, is left out. On a
terminal this is `git diff`, with your pager. In a pipe it is a patch that
`git apply` takes.

examples:
  forkmux diff webapp--codex
  forkmux diff webapp--codex --stat
  forkmux diff webapp--codex --since-review -- src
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
    parser.add_paths("show only these files, folders or patterns")
    about = "only what has changed since you sent comments, or marked a file as viewed"
    parser.add_argument("--since-review", action="store_true", help=about)
    parser.add_argument("--stat", action="store_true", help="only the files, with line counts")


def run(args: Args, app: App) -> Report:
    only = {"paths": args.words, "since_review": args.since_review}
    if args.stat:
        diff = reviewing.diff(args.ref, **only, patch=False, call=app)
        facts = {key: value for key, value in diff._asdict().items() if key != "patch"}
        return Report(facts, work.diff_lines(diff))
    if args.json:
        return Report(reviewing.diff(args.ref, **only, call=app))
    if sys.stdout.isatty():
        diff = work.diff_of_part(paging.page(app, args.ref, **only), patch=None)
    else:
        diff = reviewing.diff(args.ref, **only, binary=True, call=app)
        sys.stdout.buffer.write((diff.patch or "").encode(errors="surrogateescape"))
    if not diff.files:
        since = "your review" if args.since_review else "it was forked or last applied"
        output.notice(f"{diff.name} has no work since {since}.")
    return Report(diff, map(Aside, work.work_warnings(diff)))
