"""Checks of the agents: which are installed, in what version, and whether they are logged in."""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from forkmux.agents import Agent, base, plugins, registry
from forkmux.agents.guarding import GuardedAgent
from forkmux.core import App
from forkmux.core.conversations import discovery
from forkmux.model import ForkmuxError, NamedTuple, one_line
from forkmux.model.secrets import mask
from forkmux.system import programs
from forkmux.workflows.install.doctor.finding import Finding, Level

_TIMEOUT = 60  # seconds for `--version`


class AgentReport(NamedTuple):
    agent: Agent
    path: str | None
    version: str | None = None
    login: base.Login = base.Login(None)
    trouble: ForkmuxError | None = None


def reports(app: App) -> list[AgentReport]:
    agents = [app.agents.get(name, app.environ) for name in app.agents.names()]
    with ThreadPoolExecutor(len(agents)) as pool:
        return list(pool.map(_examine, agents))


def findings(app: App, found: Sequence[AgentReport]) -> Iterator[Finding]:
    for problem in registry.plugins().problems:
        yield Finding(Level.WARNING, problem.cause, problem.hint)
    yield from _plugin_failures(app, [report.agent for report in found])
    for agent, path, version, login, trouble in found:
        name, tested = agent.name, agent.spec.tested
        if trouble:
            yield Finding(Level.WARNING, f"{name}: {trouble.cause}", trouble.hint)
        elif not path and name in app.config.providers:
            text = f"{name} runs {agent.command[0]}, which is not on PATH."
            hint = f"Install it, or run `forkmux provider remove {name}`."
            yield Finding(Level.WARNING, text, hint)
        elif login.logged_in is False:
            hint = f"Run `forkmux provider login {name}`."
            yield Finding(Level.WARNING, f"{name} is not logged in.", hint)
        if version and tested and version != tested:
            text = f"{name} is {version}, and forkmux was tested with {tested}."
            hint = f"`forkmux doctor --selftest {agent.spec.name}` tries it."
            yield Finding(Level.OK, text, hint)
    if installed := [report.agent.name for report in found if report.path]:
        yield Finding(Level.OK, ", ".join(installed))
    else:
        first = found[0].agent.spec
        hint = f"Run `{first.install}` for {first.title}. `forkmux demo` needs none."
        yield Finding(Level.WARNING, "No agent is installed.", hint)


def _plugin_failures(app: App, agents: Sequence[Agent]) -> Iterator[Finding]:
    """Other commands pass over these in silence, so each plugin's harmless methods are tried."""
    hint = "Update or uninstall the package that provides it."
    for reference, printed in plugins.printed_on_import.items():
        text = f"The agent plugin {reference} prints as it is imported: {one_line(printed, 80)}"
        yield Finding(Level.WARNING, text, hint)
    guarded = [agent for agent in agents if isinstance(agent, GuardedAgent)]
    if not guarded:
        return
    for agent in guarded:
        agent.integration.features(["forkmux"])
        agent.integration.checkpoints(["forkmux"])
        agent.limits.hidden()
        with suppress(ForkmuxError, OSError):
            agent.meter.sources({})
        with suppress(ForkmuxError, OSError):
            agent.history.stored()
    for running, instance, _ in discovery.everything(app, discovery.Panes()):
        if isinstance(running, GuardedAgent):
            running.settings.current(None, instance)
            running.input.draft(instance)
            guarded.append(running)
    failures = {(a.spec.name, method): why for a in guarded for method, why in a.failures.items()}
    for (name, method), why in failures.items():
        text = f"The agent plugin for {name} fails in `{method}`: {one_line(mask(why).text, 200)}"
        yield Finding(Level.WARNING, text, hint)


def version_of(agent: Agent) -> str | None:
    result = programs.run([*agent.command, "--version"], env=agent.environ, timeout=_TIMEOUT)
    if result.code:
        cause = f"`--version` failed: {one_line(mask(result.complaint).text, 200)}"
        raise ForkmuxError(cause, f"Install it again with `{agent.spec.install}`.")
    found = re.search(r"\d+\.\d+[\w.+-]*", result.text)
    return found[0].rstrip(".") if found else None


def _examine(agent: Agent) -> AgentReport:
    report = AgentReport(agent, agent.program())
    # A program with no adapter might take `--version` for a prompt.
    if not report.path or not agent.spec.tested:
        return report._replace(trouble=agent.obstacle)
    try:
        agent.require_installed()
        report = report._replace(version=version_of(agent))
        return report._replace(login=agent.backend.login_state())
    except ForkmuxError as error:
        return report._replace(trouble=error)
    except OSError as error:
        return report._replace(trouble=ForkmuxError(f"{error.strerror}.", "Install it again."))
