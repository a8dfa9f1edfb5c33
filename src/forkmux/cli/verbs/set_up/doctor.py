"""Check tmux, the agents and the set-up, and say how to fix each fault.

Exits 1 if it finds a fault. Warnings do not count.
"""

import argparse

from forkmux.agents.spec import Ability
from forkmux.cli import output
from forkmux.cli.parser import add_json
from forkmux.core import accounts
from forkmux.core.app import App
from forkmux.model.errors import UsageError
from forkmux.present.cells import Cell
from forkmux.present.failures import explained
from forkmux.workflows.install.doctor.agents import AgentReport
from forkmux.workflows.install.doctor.examine import Diagnosis, examine
from forkmux.workflows.install.doctor.finding import Level

# It must work when the config or the database is broken.
RECOVERS = False

_COLOURS = {Level.OK: "green", Level.FIXED: "cyan", Level.WARNING: "yellow", Level.FAULT: "red"}
_LOGINS = {True: "yes", False: "no", None: "?"}


def configure(parser: argparse.ArgumentParser) -> None:
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--fix", action="store_true", help="repair what can safely be repaired")
    either.add_argument(
        "--selftest",
        action="store_true",
        help="fork each installed agent against a scripted model, with no login or cost",
    )
    parser.add_argument("agents", metavar="AGENT", nargs="*", help="with --selftest: only these")
    add_json(parser)


def run(args: argparse.Namespace, app: App) -> int:
    if confined := accounts.confinement(
        app.call.environ
    ):  # every finding would be about the sandbox
        raise confined
    if args.selftest:
        return _selftest(app, args.agents, as_json=args.json)
    if args.agents:
        raise UsageError("An AGENT goes with --selftest.", "See `forkmux doctor --help`.")
    diagnosis = examine(app, explained, fix=args.fix)
    if args.json:
        output.say_json(_as_json(diagnosis))
    else:
        _show(diagnosis)
    return int(not diagnosis.healthy)


def _show(diagnosis: Diagnosis) -> None:
    if installed := [report for report in diagnosis.agents if report.path]:
        _show_abilities(installed)
    rows: list[list[Cell]] = []
    for topic, finding in diagnosis.findings:
        rows.append([(finding.level, _COLOURS[finding.level]), topic, finding.text])
        rows += [["", "", (finding.hint, "dim")]] * bool(finding.hint)
    output.table([], rows)


def _show_abilities(reports: list[AgentReport]) -> None:
    rows: list[list[Cell]] = [
        ["version", *(report.version or "?" for report in reports)],
        ["logged in", *(_LOGINS[report.login.logged_in] for report in reports)],
    ]
    for ability in Ability:
        marks: list[Cell] = ["yes" if r.agent.can(ability) else ("no", "yellow") for r in reports]
        rows.append([f"can {ability}", *marks])
    output.table(["", *(report.agent.name for report in reports)], rows)
    output.say()


def _as_json(diagnosis: Diagnosis) -> dict[str, object]:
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


def _selftest(app: App, agents: list[str], *, as_json: bool) -> int:
    from forkmux.workflows.install.doctor.selftest import selftest

    trials = selftest(app, agents)
    failed = any(trial.failed for trial in trials)
    if as_json:
        output.say_json([trial._asdict() for trial in trials])
        return int(failed)
    for trial in trials:
        if trial.failed:
            output.say(("failed  ", "red"), f'{trial.agent}, at the step "{trial.failed}"')
            output.say(("\n".join(f"        {line}" for line in trial.problem.splitlines()), "dim"))
        else:
            steps = f"{', '.join(trial.passed)} ({trial.seconds:.0f} s)"
            output.say(("ok      ", "green"), f"{trial.agent} {steps}")
    if failed:
        output.say("Run `forkmux update`. If it still fails, report this with `forkmux doctor`.")
    return int(failed)
