"""What `import` would take over from other tools."""

from forkmux.model import counted, one_line
from forkmux.model.conversation import Tree
from forkmux.present import shapes
from forkmux.present.cells import Lines, Table
from forkmux.present.providers import provider_json
from forkmux.present.workspaces import settings_json
from forkmux.system.paths import short
from forkmux.workflows.install.importing.plan import Import
from forkmux.workflows.install.old_tools import OldTool

_CONVERSATION = "id name agent agent_id parent cwd excerpt question"


def summary(plan: Import) -> str:
    counts = {
        "conversation": len(plan.conversations),
        "workspace": len(plan.workspaces),
        "provider": len(plan.providers),
        "label": len(plan.labels),
        "scan path": len(plan.scan_paths),
    }
    return ", ".join(counted(count, noun) for noun, count in counts.items() if count)


def outcome(plan: Import, clashes: list[OldTool], *, applied: bool) -> Lines:
    if not plan.found:
        yield f"Nothing to import. There is no {', '.join(map(short, plan.looked_at))}."
    elif added := summary(plan):
        yield f"Added {added}." if applied else f"Would add {added}. Nothing was changed."
    else:
        yield "Nothing new to import."
    for clash in clashes:
        yield [(clash.what, "yellow"), f" {clash.remedy}"]


def additions(plan: Import) -> Lines:
    tree = Tree(plan.conversations)
    outline = [line for root in tree.roots() for line in tree.outline(root)]
    rows = [("conversation", guide + node.name, short(node.cwd)) for guide, node in outline]
    rows += [("workspace", name, entry.folder) for name, entry in plan.workspaces.items()]
    rows += [("provider", name, entry.argv) for name, entry in plan.providers.items()]
    rows += [("label", one_line(name), label) for name, label in plan.labels.items()]
    rows += [("scan path", one_line(path), "") for path in plan.scan_paths]
    yield Table([], [[(kind, "dim"), name, one_line(more)] for kind, name, more in rows])
    yield from ((remark, "yellow") for remark in plan.remarks)


def as_json(plan: Import, clashes: list[OldTool], *, applied: bool) -> object:
    return {
        "applied": applied,
        "sources": [str(path) for path in plan.found],
        "conversations": [shapes.fields(node, _CONVERSATION) for node in plan.conversations],
        "workspaces": {name: settings_json(entry) for name, entry in plan.workspaces.items()},
        "providers": {name: provider_json(entry) for name, entry in plan.providers.items()},
        "labels": plan.labels,
        "scan_paths": plan.scan_paths,
        "remarks": plan.remarks,
        "leftovers": [{"what": clash.what, "remedy": clash.remedy} for clash in clashes],
        "problems": [{"cause": error.cause, "hint": error.hint} for error in plan.problems],
    }
