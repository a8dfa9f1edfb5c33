"""A race's comparison, as a table or as JSON."""

from collections.abc import Sequence

from forkmux.cli import output
from forkmux.cli.listing import STATUS_STYLES
from forkmux.cli.output import Cell
from forkmux.cli.work import files_json
from forkmux.core.worktrees import changes
from forkmux.model.text import few, one_line
from forkmux.system import paths
from forkmux.workflows.race.compare import EntrantResult
from forkmux.workflows.race.judge import Opinion

HEADINGS = ["NAME", "STATUS", "TIME", "TOKENS", "FILES", "LINES", "STRAYS", "APPLIES", "CHECK"]


def show(results: Sequence[EntrantResult], opinion: Opinion | None, *, as_json: bool) -> None:
    if as_json:
        output.say_json([_as_json(result, opinion) for result in results])
        return
    output.table(HEADINGS, [row(result) for result in results])
    for result in results:
        if lines := remarks(result):
            output.say("\n", (result.state.name, "bold"))
        for line in lines:
            output.say("  ", line)
    if opinion:
        output.say("\n", (f"A model's opinion ({opinion.agent}), not a measurement", "bold"))
        output.say(
            (", ".join(f"{label} is {name}" for name, label in opinion.labels.items()), "dim")
        )
        output.say(opinion.text)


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
        *(result.work.warnings() if result.work else ()),
    ]
    lines: list[Cell] = [one_line(result.conclusion, 200)] if result.conclusion else []
    lines += [(line, "yellow") for line in warnings if isinstance(line, str)]
    if check and not check.passed:
        lines.append((f"The check's log: {paths.short(check.log)}", "dim"))
    return lines


def _as_json(result: EntrantResult, opinion: Opinion | None) -> dict[str, object]:
    state, work, check = result.state, result.work, result.check
    keys = ("passed", "exit_code", "seconds", "timed_out", "command", "log")
    facts = {
        **state.as_json(),
        "race": state.conversation.race,
        "model": state.conversation.settings.model,
        "busy": result.busy,
        "seconds": result.seconds,
        "tokens": result.tokens,
        **files_json(work.files if work else []),
        "strays": work.strays if work else [],
        "applies_cleanly": work and not result.conflicts,
        "conflicts": result.conflicts,
        "tests_changed": result.tests_changed,
        "check": check and {key: getattr(check, key) for key in keys},
        "conclusion": result.conclusion,
        "problem": result.problem,
    }
    if opinion:
        known_as = opinion.labels.get(state.name)
        facts["model_opinion"] = {
            "agent": opinion.agent,
            "known_as": known_as,
            "text": opinion.text,
        }
    return facts
