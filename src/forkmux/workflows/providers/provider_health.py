"""Whether each provider is installed, detected and logged in. Finding out starts programs."""

import json
import os
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from forkmux.agents import Ability, Agent, base, command_line
from forkmux.agents.catalog import Catalog
from forkmux.agents.kit import records
from forkmux.core import App
from forkmux.model import ForkmuxError, NamedTuple, one_line
from forkmux.model.providers import Provider
from forkmux.model.secrets import mask
from forkmux.system import files, paths
from forkmux.system.probe import Probe, probe

_FRESH = 3600  # seconds for which a good result stands


class Health(NamedTuple):
    name: str
    installed: bool
    detected: bool | None  # forkmux knows its process, so it can be a parent too
    logged_in: bool | None  # None if it cannot be known
    detail: str
    checked: float  # epoch seconds

    @property
    def is_good(self) -> bool:
        return self.installed and bool(self.detected) and self.logged_in is not False


def check(app: App, names: Sequence[str], *, refresh: bool = False) -> list[Health]:
    """A recent good result is used again. One that showed a problem never is."""
    agents = [app.agents.get(name, app.environ) for name in names]
    known = {} if refresh else {agent.name: cached(app, agent) for agent in agents}
    catalog = app.agents

    def examined(agent: Agent) -> Health:
        before = known.get(agent.name)
        if before and before.is_good and 0 <= time.time() - before.checked < _FRESH:
            return before
        try:
            return judge(catalog, agent, start(agent) if needs_start(catalog, agent) else None)
        except ForkmuxError as error:
            return Health(agent.name, True, None, None, error.cause, time.time())

    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(examined, agents))
    for agent, health in zip(agents, found, strict=True):
        remember(app, agent, health)
    return found


def needs_start(catalog: Catalog, agent: Agent) -> bool:
    """An adapter's own program is known already, and the adapter can ask about its login."""
    provider = catalog.providers.get(agent.name)
    is_known = command_line.program_name(agent.command[0]) in agent.spec.programs
    is_unknown = not is_known or bool(provider and provider.auth_probe)
    return is_unknown and agent.program() is not None and not agent.obstacle


def start(agent: Agent) -> Probe:
    return probe(agent.command, agent.environ, still=1.5, longest=10)


def judge(catalog: Catalog, agent: Agent, seen: Probe | None) -> Health:
    now = time.time()
    if not agent.program():
        return Health(agent.name, False, None, None, f"{agent.command[0]} is not on PATH", now)
    if agent.obstacle:
        return Health(agent.name, True, None, False, agent.obstacle.cause, now)
    provider = catalog.providers.get(agent.name)
    login = _login(agent, provider, seen)
    if seen and seen.exit_code is not None:
        detail = f"it exited at once with code {seen.exit_code}: {last_words(seen)}"
        return Health(agent.name, True, None, login.logged_in, detail.rstrip(": "), now)
    detected = not seen or any(map(catalog.recognise, seen.processes))
    return Health(agent.name, True, detected, login.logged_in, login.detail, now)


def last_words(seen: Probe) -> str:
    return one_line(mask(seen.screen.rpartition("\n")[2]).text, 200)


def cached(app: App, agent: Agent) -> Health | None:
    """The last result, unless the provider or its program has changed since."""
    entry = records.load(_file()).get(agent.name)
    is_current = isinstance(entry, dict) and entry.pop("of", None) == _fingerprint(app, agent)
    return Health(**entry) if entry and is_current and set(entry) == set(Health._fields) else None


def remember(app: App, agent: Agent, health: Health) -> None:
    _store(app, agent.name, {**health._asdict(), "of": _fingerprint(app, agent)})


def forget(app: App, name: str) -> None:
    _store(app, name, None)


def _login(agent: Agent, provider: Provider | None, seen: Probe | None) -> base.Login:
    if not (provider and provider.auth_probe and seen):
        return agent.backend.login_state() if agent.can(Ability.LOGIN_STATE) else base.Login(None)
    if seen.shows(provider.auth_probe):
        return base.Login(False, f"it says {provider.auth_probe!r}")
    return base.Login(True if seen.screen and seen.exit_code is None else None)


def _fingerprint(app: App, agent: Agent) -> list[Any]:
    path, provider = agent.program(), app.config.providers.get(agent.name)
    account = [dict(agent.account().variables), *agent.account().key_names]
    # One that was refused may hold a key.
    written = "" if agent.obstacle else repr(provider)
    return [written, path, path and os.stat(path).st_mtime_ns, *account]


def _store(app: App, name: str, entry: object) -> None:
    with app.lock("providers"):
        entries = {**records.load(_file()), name: entry}
        files.write(_file(), json.dumps({key: value for key, value in entries.items() if value}))


def _file() -> Path:
    return paths.state_dir() / "providers.json"
