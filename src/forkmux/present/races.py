"""A race's comparison."""

from forkmux.core.worktrees import changes
from forkmux.model.text import few, one_line
from forkmux.present.cells import STATUS_STYLES, Cell
from forkmux.present.work import work_warnings
from forkmux.system import paths
from forkmux.workflows.race.compare import EntrantResult

HEADINGS = ["NAME", "STATUS", "TIME", "TOKENS", "FILES", "LINES", "STRAYS", "APPLIES", "CHECK"]


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}m {rest:02}s" if minutes else f"{seconds:.1f}s"


def row(result: EntrantResult) -> list[Cell]:
    state, work = result.state, result.work
    spent: list[Cell] = [
        state.name,
        (state.status, STATUS_STYLES[state.status]),
        "-" if result.seconds is None else duration(result.seconds),
        "-" if result.tokens is None else f"{result.tokens:,}",
    ]
    if work is None:
        return [*spent, *"-----"]
    added, deleted = changes.totals(work.files)
    return [
        *spent,
        str(len(work.files)),
        f"+{added:,} -{deleted:,}",
        (str(len(work.strays)), "yellow" if work.strays else "")
        if state.conversation.lane
        else "-",
        ("conflict", "red") if result.conflicts else "cleanly" if work.files else "-",
        _check(result),
    ]


def _check(result: EntrantResult) -> Cell:
    check = result.check
    if check is None:
        return ("not run", "dim") if result.has_check else "-"
    if check.passed:
        return f"passed in {duration(check.seconds)}", "green"
    return "timed out" if check.timed_out else f"failed (exit {check.exit_code})", "red"


def remarks(result: EntrantResult) -> list[Cell]:
    check = result.check
    warnings = [
        result.problem,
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
