"""A race's comparison."""

from collections.abc import Sequence

from forkmux.core.delivery.await_turn import Progress, Watch
from forkmux.core.worktrees.checking import Known
from forkmux.model import counted, few, one_line
from forkmux.model.changes import summary, totals
from forkmux.model.conversation import command
from forkmux.model.go_on.spending import Spent, Standing, spent
from forkmux.present import listing, projects, shapes
from forkmux.present.cells import Cell, Lines, Table, duration
from forkmux.present.go_on import spending, usage
from forkmux.present.work import file_fields, stat_lines, work_warnings
from forkmux.system import paths
from forkmux.workflows.race.compare import EntrantResult
from forkmux.workflows.race.judge import Opinion
from forkmux.workflows.race.pick import Picked

HEADINGS = [
    *("NAME", "STATUS", "TIME", "TOKENS", "COST", "CONTEXT"),
    *("FILES", "LINES", "STRAYS", "APPLIES", "CHECK"),
]
# These are left out of the table if no entrant has anything in them.
_OPTIONAL = ("COST", "CONTEXT")
# For a narrow terminal. Strays are named below the table too.
_SPARE = ("STRAYS", "CONTEXT", "TOKENS", "FILES", "TIME")


def row(result: EntrantResult) -> list[Cell]:
    state, work = result.state, result.work
    first: list[Cell] = [
        state.name,
        (state.status, listing.STATUS_STYLES[state.status]),
        "-" if result.seconds is None else duration(result.seconds),
        spending.tokens(result.spent.tokens) if result.spent.tokens else "-",
        spending.cost(result.spent),
        spending.context(result.standing),
    ]
    if work is None:
        return [*first, *"-----"]
    added, deleted = totals(work.files)
    strays = str(len(work.strays)), "yellow" if work.strays else ""
    return [
        *first,
        str(len(work.files)),
        f"+{added:,} -{deleted:,}",
        strays if state.conversation.lane else "-",
        ("conflict", "red") if result.conflicts else "cleanly" if work.files else "-",
        _check(result),
    ]


def _check(result: EntrantResult) -> Cell:
    check = result.check
    if result.has_stale_check:
        return "stale", "yellow"
    if check is None:
        return ("not run", "dim") if result.has_check else "-"
    return projects.verdict(projects.check(Known(check, is_stale=False)))


def remarks(result: EntrantResult) -> list[Cell]:
    check = result.check
    warnings = [
        result.problem,
        result.is_out_of_reach and "Its host gives no answer, so this is what was last fetched.",
        result.busy and "Its turn has not ended, so these figures will change.",
        result.tests_changed and f"Changed or deleted existing tests: {few(result.tests_changed)}",
        result.conflicts and f"Conflicts with the parent: {few(result.conflicts)}",
        *(work_warnings(result.work) if result.work else ()),
    ]
    lines: list[Cell] = [one_line(result.conclusion, 200)] if result.conclusion else []
    lines += [(line, "yellow") for line in warnings if isinstance(line, str)]
    if check and not check.passed:
        lines.append((f"The check's log: {paths.short(check.log)}", "dim"))
    return lines


def comparison(results: Sequence[EntrantResult], opinion: Opinion | None) -> Lines:
    yield _table(results)
    if len(results) > 1 and (whole := total(results)).tokens:
        yield f"The race has taken {spending.summary(whole, Standing())}."
    yield from ((note, "dim") for note in spending.marks_explained(total(results)))
    for result in results:
        if lines := remarks(result):
            yield ["\n", (result.state.name, "bold")]
        for line in lines:
            yield ["  ", line]
    if opinion:
        yield ["\n", (f"A model's opinion ({opinion.agent}), not a measurement", "bold")]
        yield ", ".join(f"{label} is {name}" for name, label in opinion.labels.items()), "dim"
        yield opinion.text


def total(results: Sequence[EntrantResult]) -> Spent:
    return spent(spender for result in results for spender in result.spenders)


def _table(results: Sequence[EntrantResult]) -> Table:
    rows = [row(result) for result in results]
    kept = [
        place
        for place, heading in enumerate(HEADINGS)
        if heading not in _OPTIONAL or any(cells[place] not in ("-", ("-", "")) for cells in rows)
    ]
    rows = [[cells[n] for n in kept] for cells in rows]
    return Table([HEADINGS[n] for n in kept], rows, _SPARE)


def as_json(result: EntrantResult, opinion: Opinion | None) -> dict[str, object]:
    state, work = result.state, result.work
    counts, cost, billing = usage.figures(result.spent)
    facts = shapes.conversation_with(
        state,
        race=state.conversation.race,
        model=state.conversation.settings.model,
        busy=result.busy,
        seconds=result.seconds,
        tokens=result.spent.tokens or None,
        token_counts=counts,
        cost=cost,
        billing=billing,
        context=usage.context(result.standing),
        **file_fields(work.files if work else []),
        strays=work.strays if work else [],
        applies_cleanly=work and not result.conflicts,
        conflicts=result.conflicts,
        tests_changed=result.tests_changed,
        check=None,
        conclusion=result.conclusion,
        problem=result.problem,
    )
    if check := result.check:
        facts["check"] = shapes.fields(check, "passed exit_code seconds timed_out command log")
    if opinion:
        label = opinion.labels.get(state.name)
        facts["model_opinion"] = {"agent": opinion.agent, "known_as": label, "text": opinion.text}
    return facts


def news(watch: Watch, seconds: float) -> str:
    what = {
        Progress.WORKING: "is working again.",
        Progress.DONE: "has finished.",
        Progress.AT_DIALOG: f"is at a dialog: {command('jump', watch.state.conversation)}",
        Progress.FAILED: f"did not finish. {watch.problem}",
    }[watch.progress]
    return f"{duration(seconds):>8}  {watch.state.name} {what}"


def picked_json(name: str, picked: Picked) -> dict[str, object]:
    applied = {**file_fields(picked.applied.files), "strays": picked.applied.work.strays}
    removed = [state.name for state in picked.removed]
    return {"name": name, **applied, "removed": removed, "delivered": picked.delivered}


def picked_lines(name: str, picked: Picked) -> Lines:
    files, removed = picked.applied.files, picked.removed
    gone = f", and removed {counted(len(removed), 'other entrant')}" if removed else ""
    way_back = " `forkmux undo` reverses it." if files or removed else ""
    outcome = f"Applied {name} ({summary(files)}){gone}.{way_back}"
    return stat_lines(files, outcome, work_warnings(picked.applied.work))
