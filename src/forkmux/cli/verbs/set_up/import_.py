"""Take over lemux's tree, and forklane's workspaces and providers.

Shows what it will add and asks first. Their files are never changed, and
running it again adds only what is new. It looks in $LEMUX_DIR (~/.lemux) and
$FORKLANE_CONFIG_DIR (~/.config/forklane).
"""

import argparse

from forkmux.cli import output
from forkmux.cli.parser import add_json, add_yes
from forkmux.core.app import App
from forkmux.model import verbs
from forkmux.model.text import counted, one_line
from forkmux.model.tree import Tree
from forkmux.present import failures
from forkmux.present.cells import Cell
from forkmux.system.paths import short
from forkmux.workflows.install import old_tools
from forkmux.workflows.install.importing.plan import Import


def configure(parser: argparse.ArgumentParser) -> None:
    add_yes(parser)
    parser.add_argument("--dry-run", action="store_true", help="show what would be added")
    add_json(parser)


def run(args: argparse.Namespace, app: App) -> int:
    plan, clashes = Import(app, verbs.RESERVED), old_tools.find(app)
    summary = _summary(plan)
    if not args.json:
        _show(plan)
    agreed = not args.dry_run and (not summary or output.confirm(f"Add {summary}?", yes=args.yes))
    if agreed:
        plan.carry_out()
    if args.json:
        output.say_json(_as_json(plan, clashes, applied=agreed))
    else:
        output.say(_outcome(plan, summary, agreed))
        for clash in clashes:
            output.say((clash.what, "yellow"), f" {clash.remedy}")
    for problem in plan.problems:
        output.notice(failures.describe(problem))
    return int(bool(plan.problems) or not (agreed or args.dry_run))


def _summary(plan: Import) -> str:
    counts = {
        "conversation": len(plan.conversations),
        "workspace": len(plan.workspaces),
        "provider": len(plan.providers),
        "label": len(plan.labels),
        "scan path": len(plan.scan_paths),
    }
    return ", ".join(counted(count, noun) for noun, count in counts.items() if count)


def _outcome(plan: Import, summary: str, agreed: bool) -> str:
    if not plan.found:
        return f"Nothing to import. There is no {', '.join(map(short, plan.looked_at))}."
    if not summary:
        return "Nothing new to import."
    return f"Added {summary}." if agreed else f"Would add {summary}. Nothing was changed."


def _show(plan: Import) -> None:
    tree = Tree(plan.conversations)
    outline = [line for root in tree.roots() for line in tree.outline(root)]
    rows = [("conversation", guide + node.name, short(node.cwd)) for guide, node in outline]
    rows += [("workspace", name, entry.folder) for name, entry in plan.workspaces.items()]
    rows += [("provider", name, entry.argv) for name, entry in plan.providers.items()]
    rows += [("label", one_line(name), label) for name, label in plan.labels.items()]
    rows += [("scan path", one_line(path), "") for path in plan.scan_paths]
    cells: list[list[Cell]] = [[(kind, "dim"), name, one_line(more)] for kind, name, more in rows]
    if cells:
        output.table([], cells)
    for remark in plan.remarks:
        output.say((remark, "yellow"))


def _as_json(plan: Import, clashes: list[old_tools.OldTool], *, applied: bool) -> object:
    fields = ("id", "name", "agent", "agent_id", "parent", "cwd", "excerpt", "question")
    return {
        "applied": applied,
        "sources": [str(path) for path in plan.found],
        "conversations": [{f: getattr(node, f) for f in fields} for node in plan.conversations],
        "workspaces": {name: entry._asdict() for name, entry in plan.workspaces.items()},
        "providers": {name: entry._asdict() for name, entry in plan.providers.items()},
        "labels": plan.labels,
        "scan_paths": plan.scan_paths,
        "remarks": plan.remarks,
        "leftovers": [{"what": clash.what, "remedy": clash.remedy} for clash in clashes],
        "problems": [{"cause": error.cause, "hint": error.hint} for error in plan.problems],
    }
