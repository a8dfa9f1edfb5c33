"""Reverse the last rm, apply or pick.

In a repository, that is the last one made there. With a REF, it is the last
one on that conversation, wherever it was made.

examples:
  forkmux undo
  forkmux undo --list
  forkmux undo webapp--codex
"""

import os
import time
from argparse import ArgumentParser, Namespace

from forkmux.agents.kit.records import timestamp
from forkmux.cli import output
from forkmux.cli.parser import add_json, add_yes
from forkmux.core import journal
from forkmux.core.app import App
from forkmux.model.errors import UsageError
from forkmux.model.text import few
from forkmux.present import cells, failures
from forkmux.store.operations import Operation
from forkmux.system import paths
from forkmux.workflows.manage import trash, undo
from forkmux.workflows.manage.undo import Entry

RECOVERS = False  # it has to know what the recovery did


def configure(parser: ArgumentParser) -> None:
    about = "a conversation, also a deleted one, or a race"
    parser.add_argument("ref", metavar="REF", nargs="?", help=about)
    add = parser.add_mutually_exclusive_group().add_argument
    add("--list", action="store_true", help="show what can be undone, in every repository")
    add("--skip", action="store_true", help="make it final instead, so that the one before is next")
    add("--give-up", action="store_true", help="stop trying to finish one that is stuck half way")
    add_yes(parser)
    add_json(parser)


def run(args: Namespace, app: App) -> int:
    if args.list and args.ref is not None:
        raise UsageError("--list shows every operation, and takes no REF.", "Leave it out.")
    if args.give_up:
        return _give_up(args, app)
    if args.list:
        journal.recover(app)
        _list(list(undo.entries(app)), as_json=args.json)
        return 0
    if args.skip:
        journal.recover(app)
        return _skip(args, app)
    if finished := undo.resume(app, args.ref, os.curdir):
        _tell(args, finished, f"Undid {finished.summary}.")
        return 0
    if entry := _choose(args, app, "Undo it?"):
        undo.undo(app, entry)
        _tell(args, entry.operation, f"Undid {entry.operation.summary}.")
    return int(entry is None)


def _choose(args: Namespace, app: App, question: str) -> Entry | None:
    entry, is_elsewhere, newer = undo.choose(app, args.ref, os.curdir)
    if newer:
        output.notice(f"Passing over {newer.operation.summary}, which was in {_place(newer)}.")
    if not is_elsewhere:
        return entry
    last = f"The last was {entry.operation.summary}, in {_place(entry)}."
    whole = f"This repository has nothing to undo. {last} {question}"
    return entry if output.confirm(whole, yes=args.yes) else None


def _skip(args: Namespace, app: App) -> int:
    if (entry := _choose(args, app, "Go on with that one?")) is None:
        return 1
    operation = entry.operation
    if operation.kind != "apply":
        output.notice("What it deleted, unapplied work included, will be lost for good.")
    if not output.confirm(f"Make {operation.summary} final?", yes=args.yes):
        return 1
    trash.empty(app, [operation])
    _tell(args, operation, f"Made {operation.summary} final.")
    return 0


def _give_up(args: Namespace, app: App) -> int:
    stuck = undo.stuck(app, args.ref)
    summaries = few([entry.operation.summary for entry in stuck])
    if not output.confirm(f"Leave {summaries} half done?", yes=args.yes):
        return 1
    for entry in stuck:
        if saved := undo.give_up(app, entry):
            output.notice(f"What it had saved stays in {few(list(map(paths.short, saved)))}.")
    if args.json:
        output.say_json([_as_json(entry) for entry in stuck])
    else:
        output.say(f"Gave up on {summaries}.")
    return 0


def _list(entries: list[Entry], *, as_json: bool) -> None:
    if as_json:
        output.say_json([_as_json(entry) for entry in entries])
        return
    if not entries:
        output.say("There is nothing to undo.")
        return
    output.table(["WHEN", "OPERATION", "REPOSITORY"], [_cells(entry) for entry in entries])
    for entry in entries:
        if entry.problem:
            output.notice(failures.describe(journal.stuck_error(entry.operation, entry.problem)))


def _cells(entry: Entry) -> list[cells.Cell]:
    operation = entry.operation
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(operation.started))
    what = (f"{operation.summary} (stuck)", "yellow") if entry.problem else operation.summary
    return [(when, "dim"), what, _place(entry)]


def _place(entry: Entry) -> str:
    return paths.short(entry.folder) if entry.folder else ""


def _as_json(entry: Entry) -> dict[str, object]:
    return {
        "operation": entry.operation.kind,
        "summary": entry.operation.summary,
        "date": timestamp(entry.operation.started),
        "repository": entry.folder,
        "conversations": [{"id": c.id, "name": c.name} for c in entry.conversations],
        "problem": entry.problem,
    }


def _tell(args: Namespace, operation: Operation, line: str) -> None:
    if args.json:
        output.say_json({"operation": operation.kind, "summary": operation.summary})
    else:
        output.say(line)
