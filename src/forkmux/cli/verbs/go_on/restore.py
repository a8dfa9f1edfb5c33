"""Reopen what was open before a reboot or the end of tmux.

Each conversation goes back to its session, window or pane, and none is sent a
prompt. An agent that was never forked comes back if forkmux has seen it. A
--cmd child would run its command again, so it is reopened only when it is
named. A workspace that forkmux started is started again.

examples:
  forkmux restore --dry-run
  forkmux restore
"""

from forkmux.cli import output
from forkmux.cli.parser import REF_HELP
from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.present import failures, shapes, workspaces
from forkmux.workflows.workspaces import restore


def configure(parser: Parser) -> None:
    parser.add_argument("refs", metavar="REF", nargs="*", help=f"{REF_HELP} (default: all)")
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--dry-run", action="store_true", help="only show what was open")
    instead.add_argument("--forget", action="store_true", help="leave them closed from now on")


def run(args: Args, app: App) -> Report:
    plan = restore.plan(app, args.refs)
    if not args.json:
        output.say(workspaces.to_restore(plan))
        if not args.forget:
            output.say(*workspaces.doubts(plan))
    if args.forget:
        restore.forget(app, plan)
        app.notice("They stay closed.")
    if args.forget or args.dry_run:
        return Report([shapes.conversation(one.state) for one in plan.conversations])
    outcome = restore.reopen(app, plan if args.refs else restore.unasked(app, plan))
    for name, problem in outcome.problems.items():
        app.notice(f"Did not reopen {name}.\n{failures.describe(problem)}")
    if names := [*(state.name for state in outcome.states), *outcome.workspaces]:
        app.notice(f"Reopened {', '.join(names)}. `forkmux NAME` takes you to one.")
    code = max((problem.exit_code for problem in outcome.problems.values()), default=0)
    return Report([shapes.conversation(state) for state in outcome.states], exit_code=code)
