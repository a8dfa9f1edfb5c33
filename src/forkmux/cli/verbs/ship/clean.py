"""Remove the closed forks whose work is applied, merged or empty.

A fork with anything that exists nowhere else stays, and you are told why. In a
repository it looks only at that one. One `undo` brings them all back.

Use `rm` for a fork that is open, or whose work you do not want.

examples:
  forkmux clean --dry-run
  forkmux clean
"""

from forkmux.cli import output
from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.present import cleaning
from forkmux.workflows.manage import clean


def configure(parser: Parser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="only list them")
    parser.add_argument("--all", action="store_true", help="look at every repository")
    parser.add_no_teardown()
    parser.add_yes()


def run(args: Args, app: App) -> Report:
    def agree(plan: clean.Cleaning) -> None:
        question = cleaning.question(plan)
        output.require_yes(args, question.text, question.lines)

    plan = clean.plan_and_clean(
        app, agree, dry_run=args.dry_run, everywhere=args.all, teardown=args.teardown
    )
    if args.dry_run or not plan.spent:
        outcome = f"{cleaning.total(plan)} can go." if plan.spent else "There is nothing to clean."
        return Report(cleaning.cleaned(plan), [*(f"  {x}" for x in cleaning.lines(plan)), outcome])
    outcome = f"Removed {cleaning.total(plan)}. `forkmux undo` reverses that."
    return Report(cleaning.cleaned(plan), [outcome])
