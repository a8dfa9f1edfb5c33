"""End a race: apply one entrant's work, and remove the others.

The parent conversation is told what was chosen. On a conflict nothing changes,
nobody is removed, and the exit code is 3. One `undo` reverses the whole pick.

It is `apply` on the winner and `rm` on the rest. If you decline to remove them,
the winner is still applied.

examples:
  forkmux pick retry--codex
"""

from forkmux.cli import output
from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.core.conversations import resolve_work
from forkmux.present import races, removals
from forkmux.workflows.race import pick


def configure(parser: Parser) -> None:
    parser.add_ref()
    parser.add_yes()
    parser.add_argument("--keep", action="store_true", help="leave the other entrants as they are")
    parser.add_timeout()


def run(args: Args, app: App) -> Report:
    winner = resolve_work(app, args.ref)
    choice = pick.plan(app, winner, timeout=args.timeout, keep=args.keep)
    remove_others = False
    if choice.removals:
        lines = list(removals.lines(*choice.removals))
        if output.has_terminal() and not args.yes:
            lines.append("The winner is applied on n too. Ctrl-C cancels the pick.")
        question = f"Picking {winner.name}. {removals.entrants_question(choice.removals)}"
        remove_others = output.confirm(args, question, lines)
    picked = pick.pick(app, choice, remove_others=remove_others, timeout=args.timeout)
    return Report(races.picked_json(winner.name, picked), races.picked_lines(winner.name, picked))
