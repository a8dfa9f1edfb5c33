"""Whether the entries of `on_limit` could be acted on, and whether a limit would show."""

from collections.abc import Iterator

from forkmux.agents import Ability
from forkmux.core import App
from forkmux.model import ForkmuxError
from forkmux.model.go_on.limits import WAIT
from forkmux.workflows.install.doctor.finding import Finding, Level


def findings(app: App) -> Iterator[Finding]:
    if not app.config.on_limit:
        return
    for name in app.agents.names():
        agent = app.agents.get(name, app.environ)
        if agent.program() and (hidden := agent.limits.hidden()):
            yield Finding(Level.WARNING, hidden.cause, hidden.hint)
    problems = [*filter(None, (_problem(app, entry) for entry in app.config.on_limit))]
    for problem in problems:
        yield Finding(Level.WARNING, problem, "Correct that, or take it out of `on_limit`.")
    if not problems:
        yield Finding(Level.OK, ", then ".join(app.config.on_limit))


def _problem(app: App, entry: str) -> str | None:
    if entry == WAIT:
        return None
    try:
        agent = app.agents.get(entry, app.environ)
        agent.require_installed()
        agent.require(Ability.SEND)
    except ForkmuxError as error:
        return error.cause
    return None
