"""The changes that `setup` would make, and how it went."""

import difflib

from forkmux.model import counted
from forkmux.model.edits import Block
from forkmux.model.secrets import mask
from forkmux.present import failures, shapes
from forkmux.present.cells import Aside, Lines, Table
from forkmux.system.paths import short
from forkmux.workflows.install.setup.plan import Plan
from forkmux.workflows.install.setup.revision import Revision

_COLOURS = {"+": "green", "-": "red", "@": "dim"}


def work(plan: Plan, *, reload: bool) -> str:
    """What there is to do, or nothing."""
    parts = [f"change {counted(len(plan.changes), 'file')}"] if plan.changes else []
    if reload:
        parts.append("update the running tmux server")
    return " and ".join(parts)


def changes(plan: Plan) -> Lines:
    shown: dict[tuple[str, ...], str] = {}
    for revision in plan.changes:
        if revision.texts[-1] is None:
            continue
        name, lines = short(revision.file.path), tuple(_diff(revision))
        purposes = "; ".join(dict.fromkeys(f.purpose for f in plan.features_in(revision)))
        yield [(f"{_action(revision).capitalize()} {name}", "bold"), (f"  {purposes}", "dim")]
        if lines in shown:
            yield f"  as for {shown[lines]}", "dim"
        else:
            yield from ((line, _COLOURS.get(line[0], "")) for line in lines)
            shown[lines] = name
        yield ""
    # The first changes have scrolled away by the time of the question.
    yield Table([], [[(f"  {_action(r)}", "dim"), short(r.file.path)] for r in plan.changes])
    yield from ((notice, "yellow") for notice in plan.notices)


def outcome(plan: Plan, *, applied: bool, reload: bool, dry_run: bool) -> Lines:
    if not (to_do := work(plan, reload=reload)):
        nothing = "Nothing of forkmux's is installed." if plan.uninstall else "Already set up."
        yield "Nothing was changed." if plan.problems else nothing
    elif not applied:
        yield f"Would {to_do}. Nothing was changed." if dry_run else "Nothing was changed."
    else:
        done = "Uninstalled." if plan.uninstall else "Set up."
        server = " The running tmux server is up to date." if reload else ""
        yield [("Partly done." if plan.problems else done, "green"), server]
        changed = (feature for revision in plan.changes for feature in plan.features_in(revision))
        yield from dict.fromkeys(feature.afterwards for feature in changed if feature.afterwards)


def problems(plan: Plan) -> Lines:
    for problem in plan.problems:
        yield Aside(failures.describe(problem.error))
        for feature in problem.skipped:
            yield Aside(f"Skipped: {feature.purpose}.")
            for edit in feature.edits:
                if isinstance(edit, Block) and edit.lines:
                    heading = f"These lines were meant for {short(edit.path)}:"
                    yield Aside("\n  ".join([heading, *edit.lines]))


def as_json(plan: Plan, *, applied: bool, reload: bool) -> dict[str, object]:
    files = [
        {"path": str(r.file.path), "action": _action(r), "diff": "\n".join(_diff(r))}
        for r in plan.changes
    ]
    outcome = {"applied": applied, "changes": files, "tmux_reload": reload}
    problems = [shapes.fields(problem.error, "cause hint") for problem in plan.problems]
    return {**outcome, "notices": plan.notices, "problems": problems}


def _diff(revision: Revision) -> list[str]:
    before, after = revision.texts[0] or "", revision.texts[-1] or ""
    lines = difflib.unified_diff(before.splitlines(), after.splitlines(), n=1, lineterm="")
    # An agent may be the one reading this, and the user's lines beside ours may hold a key.
    return [mask(line).text for line in list(lines)[2:]]


def _action(revision: Revision) -> str:
    if revision.texts[0] is None:
        return "create"
    return "delete" if revision.texts[-1] is None else "change"
