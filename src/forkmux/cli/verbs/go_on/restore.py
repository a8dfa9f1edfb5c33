"""Reopen what was open before a reboot or the end of the tmux server.

Each conversation goes back to its session, window or pane, and none is sent a
prompt. A --cmd child would run its command again, so it is reopened only when
it is named. A workspace that forkmux started is started again.

examples:
  forkmux restore --dry-run
  forkmux restore
"""

import argparse

from forkmux.agents.spec import Ability
from forkmux.cli import output
from forkmux.cli.parser import REF_HELP, add_json
from forkmux.core.app import App
from forkmux.core.conversations.resolve import resolve
from forkmux.present import failures
from forkmux.system import paths
from forkmux.system.tmux import label
from forkmux.workflows.workspaces import restore, workspaces
from forkmux.workflows.workspaces.restore import Outcome, Plan


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("refs", metavar="REF", nargs="*", help=f"{REF_HELP} (default: all)")
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--dry-run", action="store_true", help="only show what was open")
    instead.add_argument("--forget", action="store_true", help="leave them closed from now on")
    add_json(parser)


def run(args: argparse.Namespace, app: App) -> int:
    plan = _named(app, restore.plan(app), args.refs)
    if not args.json:
        _show(plan)
    outcome = Outcome([one.state for one in plan.conversations], [], {})
    if args.forget:
        restore.forget(app, plan)
        app.notice("They stay closed.")
    elif not args.dry_run:
        outcome = restore.reopen(app, plan if args.refs else _unasked(app, plan))
        _report(app, outcome)
    if args.json:
        output.say_json([state.as_json() for state in outcome.states])
    return max((problem.exit_code for problem in outcome.problems.values()), default=0)


def _named(app: App, plan: Plan, refs: list[str]) -> Plan:
    if not refs:
        return plan
    ids, names = set(), set()
    for ref in refs:
        if (row := workspaces.find(app, ref)) and row.is_registered:
            names.add(row.name)
            ids |= {
                o.state.conversation.id for o in plan.conversations if o.session == label(row.name)
            }
        if not (row and row.is_registered) or app.conversations.named(ref):
            ids.add(resolve(app, ref).conversation.id)
    return Plan(
        [one for one in plan.conversations if one.state.conversation.id in ids],
        [row for row in plan.workspaces if row.name in names],
    )


def _unasked(app: App, plan: Plan) -> Plan:
    """What is reopened when nothing is named."""
    kept = []
    for one in plan.conversations:
        name, agent = one.state.name, one.state.agent
        if one.state.conversation.command is not None:
            app.notice(f"{name} is a shell command. `forkmux restore {name}` runs it again.")
        elif not agent.can(Ability.RESUME):
            hint = f"`forkmux restore --forget {name}` takes it off this list."
            app.notice(f"{name} ran in {agent.name}, which cannot be revived. {hint}")
        else:
            kept.append(one)
    return plan._replace(conversations=kept)


def _show(plan: Plan) -> None:
    rows = [
        [
            one.state.name,
            one.state.conversation.agent,
            one.session,
            one.run.place + ", tied" * one.run.tied,
            one.state.conversation.cwd,
        ]
        for one in plan.conversations
    ]
    rows += [[row.name, "", row.name, "workspace", row.folder] for row in plan.workspaces]
    if rows:
        shortened = [[*facts, paths.short(folder)] for *facts, folder in rows]
        output.table(["NAME", "AGENT", "SESSION", "PLACE", "FOLDER"], shortened)
    else:
        output.say("There is nothing to restore.")


def _report(app: App, outcome: Outcome) -> None:
    for name, problem in outcome.problems.items():
        app.notice(f"Did not reopen {name}.\n{failures.describe(problem)}")
    if names := [*(state.name for state in outcome.states), *outcome.workspaces]:
        app.notice(f"Reopened {', '.join(names)}. `forkmux NAME` takes you to one.")
