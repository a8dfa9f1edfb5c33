"""Install the tmux keys, the shell alias and each agent's /child.

Shows every change and asks first. Running it again changes only what is out of
date. Your choices are remembered, and --uninstall removes exactly what was
added. Conversations, worktrees and config.toml stay.
"""

import argparse
import difflib
import os

from forkmux.cli import output
from forkmux.cli.parser import add_json, add_yes
from forkmux.core.app import App
from forkmux.model.edits import Block
from forkmux.model.secrets import mask
from forkmux.model.text import counted
from forkmux.present import failures
from forkmux.system.paths import short
from forkmux.workflows.install.setup.carry_out import carry_out, needs_reload
from forkmux.workflows.install.setup.plan import Choices, Plan, Problem
from forkmux.workflows.install.setup.revision import Revision

_COLOURS = {"+": "green", "-": "red", "@": "dim"}


def configure(parser: argparse.ArgumentParser) -> None:
    add_yes(parser)
    parser.add_argument("--dry-run", action="store_true", help="show the changes and make none")
    parser.add_argument("--uninstall", action="store_true", help="remove what setup added")
    parser.add_argument(
        "--alias",
        action=argparse.BooleanOptionalAction,
        help="alias the default agent to childmux (off with CHILD_NO_ALIAS=1)",
    )
    for flag, text in ("--allow", "let AGENT fork from its sandbox"), ("--deny", "undo --allow"):
        parser.add_argument(flag, metavar="AGENT", action="append", default=[], help=text)
    add_json(parser)


def run(args: argparse.Namespace, app: App) -> int:
    refused = os.environ.get("CHILD_NO_ALIAS", "") not in ("", "0")
    alias = False if args.alias is None and refused else args.alias
    plan = Plan(app, Choices(alias, args.allow, args.deny, args.uninstall))
    reload = needs_reload(app, plan)
    if not args.json:
        _show(plan)
    work = [f"change {counted(len(plan.changes), 'file')}"] * bool(plan.changes)
    work += ["update the running tmux server"] * reload
    question = " and ".join(work).capitalize() + "?"
    agreed = not args.dry_run and (not work or output.confirm(question, yes=args.yes))
    if agreed:
        carry_out(app, plan)
    if args.json:
        output.say_json(_as_json(plan, applied=agreed, reload=reload))
    elif not work:
        nothing = "Nothing of forkmux's is installed." if args.uninstall else "Already set up."
        output.say("Nothing was changed." if plan.problems else nothing)
    elif agreed:
        _conclude(plan, reload)
    else:
        output.say(f"Would {' and '.join(work)}. " * args.dry_run, "Nothing was changed.")
    for problem in plan.problems:
        _complain(problem)
    return int(bool(plan.problems) or not (agreed or args.dry_run))


def _diff(revision: Revision) -> list[str]:
    before, after = revision.texts[0] or "", revision.texts[-1] or ""
    lines = difflib.unified_diff(before.splitlines(), after.splitlines(), n=1, lineterm="")
    # An agent may be the one reading this, and the user's lines beside ours may hold a key.
    return [mask(line).text for line in list(lines)[2:]]


def _action(revision: Revision) -> str:
    if revision.texts[0] is None:
        return "create"
    return "delete" if revision.texts[-1] is None else "change"


def _show(plan: Plan) -> None:
    shown: dict[tuple[str, ...], str] = {}
    for revision in plan.changes:
        if revision.texts[-1] is None:
            continue
        name, lines = short(revision.file.path), tuple(_diff(revision))
        purposes = "; ".join(dict.fromkeys(f.purpose for f in plan.features_in(revision)))
        output.say((f"{_action(revision).capitalize()} {name}", "bold"), (f"  {purposes}", "dim"))
        if lines in shown:
            output.say((f"  as for {shown[lines]}", "dim"))
        else:
            for line in lines:
                output.say((line, _COLOURS.get(line[0], "")))
            shown[lines] = name
        output.say()
    # The first changes have scrolled away by the time of the question.
    output.table([], [[(f"  {_action(r)}", "dim"), short(r.file.path)] for r in plan.changes])
    for notice in plan.notices:
        output.say((notice, "yellow"))


def _conclude(plan: Plan, reloaded: bool) -> None:
    done = "Uninstalled." if plan.uninstall else "Set up."
    server = " The running tmux server is up to date." * reloaded
    output.say(("Partly done." if plan.problems else done, "green"), server)
    changed = (feature for revision in plan.changes for feature in plan.features_in(revision))
    for line in dict.fromkeys(feature.afterwards for feature in changed if feature.afterwards):
        output.say(line)


def _complain(problem: Problem) -> None:
    output.notice(failures.describe(problem.error))
    for feature in problem.skipped:
        output.notice(f"Skipped: {feature.purpose}.")
        for edit in feature.edits:
            if isinstance(edit, Block) and edit.lines:
                output.notice(
                    "\n  ".join([f"These lines were meant for {short(edit.path)}:", *edit.lines])
                )


def _as_json(plan: Plan, *, applied: bool, reload: bool) -> dict[str, object]:
    changes = [
        {"path": str(r.file.path), "action": _action(r), "diff": "\n".join(_diff(r))}
        for r in plan.changes
    ]
    return {
        "applied": applied,
        "changes": changes,
        "tmux_reload": reload,
        "notices": plan.notices,
        "problems": [{"cause": p.error.cause, "hint": p.error.hint} for p in plan.problems],
    }
