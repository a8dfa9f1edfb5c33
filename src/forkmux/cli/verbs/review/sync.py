"""Merge the parent's new work into a fork, and tell the fork.

That is the parent's commits and its uncommitted changes. The fork's own work
is committed on its branch first. A conflict is left for the fork to resolve,
and the exit code is 3. A fork made with `new --base` or `--pr` gets the new
commits of that branch instead.

examples:
  forkmux sync webapp--codex
"""

import shlex

from forkmux.api import reviewing
from forkmux.cli import output
from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.model import NeedsUser
from forkmux.model.text import listing
from forkmux.present import work


def configure(parser: Parser) -> None:
    parser.add_ref(optional=True)
    add = parser.add_mutually_exclusive_group().add_argument
    add("--with", dest="with_ref", metavar="GITREF", help="merge this branch or commit instead")
    add("--parent", action="store_true", help="merge the parent's files, even after --base or --pr")
    parser.add_timeout()


def run(args: Args, app: App) -> None:
    synced = reviewing.sync(
        args.ref, with_ref=args.with_ref, parent=args.parent, timeout=args.timeout, call=app
    )
    output.show(args, Report(synced, work.synced_lines(synced)))
    if synced.conflicts:
        wait = f"forkmux wait {shlex.quote(synced.name)}"
        cause = f"There are conflicts for {synced.name} to resolve."
        hint = f"{synced.note} tells it how. Follow it with `{wait}`."
        raise NeedsUser(cause, hint, detail=listing(synced.conflicts))
