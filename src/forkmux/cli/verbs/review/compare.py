"""Show the facts about each entrant of a race, and run its check.

The check runs in each worktree whose agent is not at work. Its result is
reused until the files change, and what it writes is cleared away.

examples:
  forkmux compare retry
  forkmux compare retry --judge claude
"""

from forkmux.cli import output
from forkmux.cli.parser import seconds
from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.model import UsageError
from forkmux.present import races
from forkmux.workflows.race import compare, judge, race


def configure(parser: Parser) -> None:
    add = parser.add_argument
    add("race", metavar="RACE", nargs="?", help="its name, or an entrant's (default: the only one)")
    which = parser.add_mutually_exclusive_group().add_argument
    which("--check", metavar="CMD", help="use this check from now on")
    which("--recheck", action="store_true", help="run the check even where nothing has changed")
    which("--no-check", action="store_true", help="show known results, and run nothing")
    add("--timeout", type=seconds, metavar="S", help="for each check (default: `check_timeout`)")
    add("--judge", metavar="AGENT", help="add a model's opinion of the diffs (one model call)")
    add("--view", action="store_true", help="browse the diffs side by side")


def run(args: Args, app: App) -> None:
    if args.check is not None and not args.check.strip():
        raise UsageError("--check is empty.", "Give a shell command, or leave it out.")
    if args.view and (args.json or args.judge or not output.has_terminal()):
        raise UsageError("--view needs a terminal, and no --json or --judge.", "Leave it out.")
    name = race.named(app, args.race)
    checking = compare.Checking(not args.no_check, args.recheck, args.check, args.timeout)
    if args.view:
        _view(app, name, checking)
        return
    agent = judge.usable(app, args.judge) if args.judge else None
    rows = compare.compare(app, name, checking)
    opinion = None
    try:
        opinion = judge.ask(app, agent, rows) if agent else None
    finally:  # the facts stand, even if the judge fails
        facts = [races.as_json(row, opinion) for row in rows]
        output.show(args, Report(facts, races.comparison(rows, opinion)))


def _view(app: App, name: str, checking: compare.Checking) -> None:
    from forkmux.tui.compare import show

    if checking.again or checking.command:
        compare.compare(app, name, checking)
    show(name, checking)
