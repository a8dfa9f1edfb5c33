"""Print a fork's own work, or one turn's change, as a patch.

What it got from its parent, and what has been applied, is left out. On a
terminal this is `git diff`, with your pager. In a pipe it is a patch that
`git apply` takes.

To comment on the work or to apply parts of it, use `review`.

examples:
  forkmux diff webapp--codex
  forkmux diff webapp--codex --stat
  forkmux diff webapp--codex --since-review -- src
  forkmux diff --turn 12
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
    about = "what turn N of any conversation changed; -1 is the last"
    parser.add_argument("--turn", type=int, metavar="N", help=about)
    parser.add_argument("--stat", action="store_true", help="only the files, with line counts")


def run(args: Args, app: App) -> Report:
    only = {"paths": args.words, "since_review": args.since_review}
    if args.stat:
        diff = reviewing.diff(args.ref, **only, turn=args.turn, patch=False, call=app)
        facts = {key: value for key, value in diff._asdict().items() if key != "patch"}
        return Report(facts, work.diff_lines(diff))
    if args.json:
        return Report(reviewing.diff(args.ref, **only, turn=args.turn, call=app))
    if sys.stdout.isatty() and args.turn is not None and reviewing.on_host(app, args.ref):
        diff = reviewing.diff(args.ref, **only, turn=args.turn, call=app)
        output.say(*filter(None, [diff.patch]))
    elif sys.stdout.isatty() and args.turn is not None:
        from forkmux.present.go_back import log

        changed = reviewing.turn_diff(app, args.ref, args.turn, **only)
        changed.page()
        diff = log.diff(changed, patch=None)
    elif sys.stdout.isatty():
        diff = work.diff_of_part(paging.page(app, args.ref, **only), patch=None)
    else:
        diff = reviewing.diff(args.ref, **only, turn=args.turn, binary=True, call=app)
        sys.stdout.buffer.write((diff.patch or "").encode(errors="surrogateescape"))
    if not diff.files and args.turn is not None:
        output.notice("That turn changed no file.")
    elif not diff.files:
        since = "your review" if args.since_review else "it was forked or last applied"
        output.notice(f"{diff.name} has no work since {since}.")
    return Report(diff, map(Aside, work.work_warnings(diff)))
