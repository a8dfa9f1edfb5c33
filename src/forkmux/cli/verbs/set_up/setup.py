"""Install the tmux keys, the shell alias and each agent's /child.

Shows every change and asks first. Running it again changes only what is out of
date. Your choices are remembered, and --uninstall removes exactly what was
added. Conversations, worktrees and config.toml stay.
"""

import argparse

from forkmux.cli import output
from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.present.install import setup
from forkmux.workflows.install.setup.carry_out import carry_out, needs_reload
from forkmux.workflows.install.setup.plan import Choices, Plan


def configure(parser: Parser) -> None:
    parser.add_yes()
    parser.add_argument("--dry-run", action="store_true", help="show the changes and make none")
    parser.add_argument("--uninstall", action="store_true", help="remove what setup added")
    about = "alias the default agent to childmux (off with CHILD_NO_ALIAS=1)"
    parser.add_argument("--alias", action=argparse.BooleanOptionalAction, help=about)
    about = "give each agent forkmux's tools, as an MCP server"
    parser.add_argument("--mcp", action=argparse.BooleanOptionalAction, help=about)
    for flag, text in ("--allow", "let AGENT fork from its sandbox"), ("--deny", "undo --allow"):
        parser.add_argument(flag, metavar="AGENT", action="append", default=[], help=text)


def run(args: Args, app: App) -> int:
    refused = app.call.environ.get("CHILD_NO_ALIAS", "") not in ("", "0")
    alias = False if args.alias is None and refused else args.alias
    plan = Plan(app, Choices(alias, args.allow, args.deny, args.uninstall, args.mcp))
    reload = needs_reload(app, plan)
    if not args.json:
        output.say(*setup.changes(plan))
    work = setup.work(plan, reload=reload)
    agreed = not args.dry_run and (not work or output.confirm(args, f"{work.capitalize()}?"))
    if agreed:
        carry_out(app, plan)
    lines = setup.outcome(plan, applied=agreed, reload=reload, dry_run=args.dry_run)
    output.show(args, Report(setup.as_json(plan, applied=agreed, reload=reload), lines))
    output.say(*setup.problems(plan))
    return 0 if (agreed or args.dry_run) and not plan.problems else 1
