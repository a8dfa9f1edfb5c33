"""What `doctor` has found."""

from forkmux.agents import Ability, Agent
from forkmux.present import shapes
from forkmux.present.cells import Cell, Lines, Table
from forkmux.workflows.install.doctor.agents import AgentReport
from forkmux.workflows.install.doctor.examine import Diagnosis
from forkmux.workflows.install.doctor.finding import Level
from forkmux.workflows.install.doctor.selftest import Trial

_COLOURS = {Level.OK: "green", Level.FIXED: "cyan", Level.WARNING: "yellow", Level.FAULT: "red"}
_LOGINS = {True: "yes", False: "no", None: "?"}


def lines(diagnosis: Diagnosis) -> Lines:
    if installed := [report for report in diagnosis.agents if report.path]:
        yield _agents(installed)
        yield ""
    rows: list[list[Cell]] = []
    for topic, finding in diagnosis.findings:
        rows.append([(finding.level, _COLOURS[finding.level]), topic, finding.text])
        if finding.hint:
            rows.append(["", "", (finding.hint, "dim")])
    yield Table([], rows)


def _agents(reports: list[AgentReport]) -> Table:
    """A row for each, since a column for each would not fit a terminal."""
    rows: list[list[Cell]] = []
    for report in reports:
        facts = [report.agent.name, report.version or "?", _LOGINS[report.login.logged_in]]
        first, *others = _lacks(report.agent)
        rows.append([*facts, first])
        rows += [["", "", "", other] for other in others]
    return Table(["AGENT", "VERSION", "LOGGED IN", "ABILITIES"], rows)


def _lacks(agent: Agent) -> list[Cell]:
    lacking = [ability for ability in Ability if not agent.can(ability)]
    if len(lacking) == len(Ability):
        return [("none: it can only be started", "yellow")]
    return [(f"cannot {ability}", "yellow") for ability in lacking] or ["all"]


def as_json(diagnosis: Diagnosis) -> dict[str, object]:
    checks = [
        {
            "topic": topic,
            "level": level,
            "text": text,
            "hint": hint or None,
            "fixable": bool(repair),
        }
        for topic, (level, text, hint, repair) in diagnosis.findings
    ]
    agents = [
        {
            "name": agent.name,
            "path": path,
            "version": version,
            "tested": agent.spec.tested,
            "logged_in": login.logged_in,
            "abilities": {ability.name.lower(): agent.can(ability) for ability in Ability},
        }
        for agent, path, version, login, _ in diagnosis.agents
    ]
    return {"ok": diagnosis.healthy, "checks": checks, "agents": agents}


def trial_json(trial: Trial) -> dict[str, object]:
    return shapes.fields(trial, "agent passed failed problem seconds")


def trial_lines(trials: list[Trial]) -> Lines:
    for trial in trials:
        if trial.failed:
            yield [("failed  ", "red"), f'{trial.agent}, at the step "{trial.failed}"']
            yield "\n".join(f"        {line}" for line in trial.problem.splitlines()), "dim"
        else:
            steps = f"{', '.join(trial.passed)} ({trial.seconds:.0f} s)"
            yield [("ok      ", "green"), f"{trial.agent} {steps}"]
    if any(trial.failed for trial in trials):
        yield "Run `forkmux update`. If it still fails, report this with `forkmux doctor`."
