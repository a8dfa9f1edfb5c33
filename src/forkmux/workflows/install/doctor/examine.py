"""Running every check. One that breaks is itself a finding, and the rest go on."""

import math
from collections.abc import Callable, Iterator

from forkmux.core import App
from forkmux.model import ForkmuxError, NamedTuple
from forkmux.store.config import Config
from forkmux.workflows.install.doctor import agents, checkpoints, on_limit, state, tools
from forkmux.workflows.install.doctor.agents import AgentReport
from forkmux.workflows.install.doctor.finding import Finding, Level

Check = Callable[[App], Iterator[Finding]]


class Diagnosis(NamedTuple):
    findings: list[tuple[str, Finding]]  # each with its topic
    agents: list[AgentReport]

    @property
    def healthy(self) -> bool:
        return all(finding.level is not Level.FAULT for _, finding in self.findings)


def examine(app: App, explain: Callable[[Exception], ForkmuxError], *, fix: bool) -> Diagnosis:
    diagnosis = Diagnosis([], [])

    def run(topic: str, check: Check) -> bool:
        try:
            # Repairs happen between a check's findings, so that its later ones see the result.
            for finding in check(app):
                done = finding.repair() if fix and finding.repair else None
                diagnosis.findings.append((topic, Finding(Level.FIXED, done) if done else finding))
        except Exception as error:
            failure = explain(error)
            diagnosis.findings.append((topic, Finding(Level.FAULT, failure.cause, failure.hint)))
            return False
        return True

    def check_agents(app: App) -> Iterator[Finding]:
        diagnosis.agents.extend(agents.reports(app))
        return agents.findings(app, diagnosis.agents)

    run("forkmux", tools.forkmux)
    run("tmux", tools.tmux)
    run("git", tools.git)
    if not (has_config := run("config", tools.config)):
        app = App(app.call, Config(keep_deleted_days=math.inf))  # the user's limit is not known
    if run("state", state.folder):
        run("log", state.failures)
        run("database", state.database)
        if has_config:  # the defaults would not do for the user's own keys and spared programs
            if ("database", Level.OK) in ((topic, f.level) for topic, f in diagnosis.findings):
                run("processes", state.orphans)
            run("set-up", tools.setup)
            run("checkpoints", checkpoints.findings)
            run("on_limit", on_limit.findings)
        run("older tools", tools.older_tools)
    run("agents", check_agents)
    return diagnosis
