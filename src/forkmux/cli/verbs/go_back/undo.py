"""Reverse the last rm, clean, apply, pick or rewind.

In a repository, that is the last one made there. With a REF, it is the last
one on that conversation, wherever it was made.

examples:
  forkmux undo
  forkmux undo --list
  forkmux undo webapp--codex
"""

from forkmux.api import removing, serving
from forkmux.cli import output
from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.model import UsageError, few
from forkmux.present import operations
from forkmux.workflows.manage import trash, undo

RECOVERS = False  # it has to know what the recovery did


def configure(parser: Parser) -> None:
    about = "a conversation, also a deleted one, or a race"
    parser.add_argument("ref", metavar="REF", nargs="?", help=about)
    add = parser.add_mutually_exclusive_group().add_argument
    add("--list", action="store_true", help="show what can be undone, in every repository")
    add("--skip", action="store_true", help="make it final instead, so that the one before is next")
    add("--give-up", action="store_true", help="stop trying to finish one that is stuck half way")
    parser.add_yes()


def run(args: Args, app: App) -> Report:
    if args.list and args.ref is not None:
        raise UsageError("--list shows every operation, and takes no REF.", "Leave it out.")
    if args.give_up:
        return _give_up(args, app)
    if args.skip:
        return _skip(args, app)
    if args.list:
        serving.prepare(app)
        entries = list(undo.entries(app))
        return Report([operations.as_json(entry) for entry in entries], operations.lines(entries))
    undone = removing.undo(args.ref, confirm=output.confirming(args), call=app)
    return Report(undone, [f"Undid {undone.summary}."])


def _skip(args: Args, app: App) -> Report:
    def if_elsewhere(entry: undo.Entry) -> None:
        output.require_yes(args, operations.elsewhere(entry, "Go on with that one?"))

    serving.prepare(app)
    operation = undo.meant(app, args.ref, if_elsewhere).operation
    if operation.kind not in ("apply", "rewind"):
        output.notice("What it deleted, unapplied work included, will be lost for good.")
    output.require_yes(args, f"Make {operation.summary} final?")
    trash.empty(app, [operation])
    return Report(operations.undone(operation), [f"Made {operation.summary} final."])


def _give_up(args: Args, app: App) -> Report:
    stuck = undo.stuck(app, args.ref)
    summaries = few([entry.operation.summary for entry in stuck])
    output.require_yes(args, f"Leave {summaries} half done?")
    for entry in stuck:
        undo.give_up(app, entry)
    return Report([operations.as_json(entry) for entry in stuck], [f"Gave up on {summaries}."])
