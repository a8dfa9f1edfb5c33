"""Delete a fork with all below it. `undo` brings it back.

A root is only untracked, and its own transcript is never deleted.

Use `stop` to close an agent and keep the fork, and `clean` to remove all the
forks that are done.
"""

from forkmux.api import removing
from forkmux.cli import output
from forkmux.cli.parser import REF_HELP
from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.model import UsageError, counted
from forkmux.workflows.manage import trash


def configure(parser: Parser) -> None:
    parser.add_argument("ref", metavar="REF", nargs="?", help=REF_HELP)
    about = "for good, with its checkpoints; with no REF, all that was deleted earlier"
    parser.add_argument("--purge", action="store_true", help=about)
    parser.add_no_teardown()
    parser.add_yes()


def run(args: Args, app: App) -> Report:
    if args.ref is None and not args.purge:
        raise UsageError("rm needs a conversation.", "Name one; `forkmux ls` lists them.")
    earlier = trash.deletions(app, args.ref) if args.purge else []
    if args.ref is None or (earlier and not app.conversations.named(args.ref)):
        what = counted(len(earlier), "earlier deletion")
        if earlier:
            output.require_yes(args, f"Make {what} final?")
        trash.empty(app, earlier, is_named=args.ref is not None)
        return Report([], [f"Purged {what}."])
    deleted = removing.remove(
        args.ref,
        purge=args.purge,
        teardown=args.teardown,
        confirm=output.confirming(args),
        call=app,
    )
    if args.purge and not deleted:
        return Report(deleted, [f"Purged {args.ref}."])
    after = "for good" if args.purge else "(`forkmux undo` brings it back)"
    return Report(deleted, [f"Deleted {counted(len(deleted), 'fork')} {after}."])
