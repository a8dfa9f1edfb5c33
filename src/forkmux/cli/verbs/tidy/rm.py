"""Delete a fork with all below it, or untrack a topic. `undo` brings it back.

A root's own transcript is never deleted.
"""

from argparse import ArgumentParser, Namespace

from forkmux.cli import output
from forkmux.cli.parser import REF_HELP, add_json, add_yes
from forkmux.core.app import App
from forkmux.core.conversations.resolve import resolve
from forkmux.model.errors import UsageError
from forkmux.model.text import counted
from forkmux.present import removals
from forkmux.store.operations import Operation
from forkmux.workflows.manage import remove, trash


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("ref", metavar="REF", nargs="?", help=REF_HELP)
    parser.add_argument(
        "--purge", action="store_true", help="for good; with no REF, all that was deleted earlier"
    )
    add_yes(parser)
    add_json(parser)


def run(args: Namespace, app: App) -> int:
    if args.ref is None and not args.purge:
        raise UsageError("rm needs a conversation.", "Name one; `forkmux ls` lists them.")
    if args.ref is None:
        return _purge(args, app, trash.deletions(app))
    earlier = trash.deletions(app, args.ref) if args.purge else []
    if earlier and not app.conversations.named(args.ref):
        return _purge(args, app, earlier)
    removal = remove.plan(app, resolve(app, args.ref), purge=args.purge)
    for line in removals.lines(removal):
        (output.notice if args.json else output.say)(f"  {line}")
    if not output.confirm(removals.question(removal), yes=args.yes):
        return 1
    remove.remove(app, removal)
    if args.json:
        gone = {"status": "closed", "pane": None}
        output.say_json([state.as_json() | gone for state in removal.to_delete])
    else:
        after = "for good" if args.purge else "(`forkmux undo` brings it back)"
        output.say(f"Deleted {counted(len(removal.to_delete), 'fork')} {after}.")
    return 0


def _purge(args: Namespace, app: App, earlier: list[Operation]) -> int:
    what = counted(len(earlier), "earlier deletion")
    if earlier and not output.confirm(f"Make {what} final?", yes=args.yes):
        return 1
    trash.empty(app, earlier)
    output.say_json([]) if args.json else output.say(f"Purged {what}.")
    return 0
