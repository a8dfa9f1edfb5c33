"""End a race: apply one entrant's work, and remove the others.

The parent conversation is told what was chosen. On a conflict nothing changes,
nobody is removed, and the exit code is 3. One `undo` reverses the whole pick.

examples:
  forkmux pick retry--codex
"""

from argparse import ArgumentParser, Namespace

from forkmux.cli import output, work
from forkmux.cli.parser import add_json, add_ref, add_yes
from forkmux.core.app import App
from forkmux.core.conversations.resolve import resolve
from forkmux.core.worktrees import changes
from forkmux.model.text import counted
from forkmux.present import removals
from forkmux.present.work import work_warnings
from forkmux.workflows.race import pick


def configure(parser: ArgumentParser) -> None:
    add_ref(parser)
    add_yes(parser)
    parser.add_argument("--keep", action="store_true", help="leave the other entrants as they are")
    work.add_timeout(parser)
    add_json(parser)


def run(args: Namespace, app: App) -> None:
    winner, timeout = resolve(app, args.ref), work.timeout(args)
    choice = pick.plan(app, winner, timeout=timeout, keep=args.keep)
    remove_others = bool(choice.removals)
    if remove_others:
        for line in removals.lines(*choice.removals):
            (output.notice if args.json else output.say)(f"  {line}")
        remove_others = output.confirm(
            f"Picking {winner.name}. {removals.entrants_question(choice.removals)}", yes=args.yes
        )
    applied, removed, delivered = pick.pick(
        app, choice, remove_others=remove_others, timeout=timeout
    )
    if args.json:
        facts = {"removed": [state.name for state in removed], "delivered": delivered}
        files = work.files_json(applied.files)
        output.say_json({"name": winner.name, **files, "strays": applied.work.strays, **facts})
        return
    work.say_stat(applied.files)
    gone = f", and removed {counted(len(removed), 'other entrant')}" if removed else ""
    way_back = " `forkmux undo` reverses it." if applied.files or removed else ""
    output.say(f"Applied {winner.name} ({changes.summary(applied.files)}){gone}.{way_back}")
    work.warn(work_warnings(applied.work))
