"""A race's comparison, as a table or as JSON."""

from collections.abc import Sequence

from forkmux.cli import output
from forkmux.cli.work import files_json
from forkmux.present import races
from forkmux.present.races import HEADINGS
from forkmux.workflows.race.compare import EntrantResult
from forkmux.workflows.race.judge import Opinion


def show(results: Sequence[EntrantResult], opinion: Opinion | None, *, as_json: bool) -> None:
    if as_json:
        output.say_json([_as_json(result, opinion) for result in results])
        return
    output.table(HEADINGS, [races.row(result) for result in results])
    for result in results:
        if lines := races.remarks(result):
            output.say("\n", (result.state.name, "bold"))
        for line in lines:
            output.say("  ", line)
    if opinion:
        output.say("\n", (f"A model's opinion ({opinion.agent}), not a measurement", "bold"))
        output.say(
            (", ".join(f"{label} is {name}" for name, label in opinion.labels.items()), "dim")
        )
        output.say(opinion.text)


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
