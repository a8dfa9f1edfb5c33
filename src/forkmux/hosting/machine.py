"""What this host has, and how busy it is."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

from forkmux import __version__
from forkmux.agents import Agent
from forkmux.core import App
from forkmux.core.conversations import Snapshot
from forkmux.core.hosts import requests
from forkmux.hosting import login
from forkmux.model import ForkmuxError
from forkmux.model.conversation import Status
from forkmux.system import programs


def describe(app: App, request: requests.Describe) -> requests.Description:
    login.restore(login.places())
    app = login.logged_in(App(app.call._replace(environ=dict(os.environ))))
    agents = _installed(app, with_practice=False)
    with ThreadPoolExecutor() as pool:  # each may start a program to find out
        logins = pool.map(_is_logged_in if request.with_logins else lambda agent: None, agents)
    return requests.Description(
        version=__version__,
        python=sys.version.split()[0],
        tmux=_version(app, "tmux", "-V"),
        git=_version(app, "git", "--version"),
        cores=_cores(),
        agents=tuple(map(requests.InstalledAgent, (agent.name for agent in agents), logins)),
        variables=login.places(),
    )


def load(app: App, request: requests.Load) -> requests.Busy:
    busy = sum(state.status is Status.BUSY for state in Snapshot(app).open())
    return requests.Busy(busy, _cores(), tuple(a.name for a in _installed(app, with_practice=True)))


def _installed(app: App, *, with_practice: bool) -> list[Agent]:
    names = app.agents.names(with_practice=with_practice)
    return [agent for name in names if (agent := app.agents.get(name, app.environ)).program()]


def _is_logged_in(agent: Agent) -> bool | None:
    try:
        return agent.backend.login_state().logged_in
    except ForkmuxError:
        return None


def _version(app: App, program: str, flag: str) -> str | None:
    if not programs.which(program, app.environ):
        return None
    words = programs.run([program, flag], env=app.environ).text.split()
    return next((word for word in words if any(map(str.isdigit, word))), "unknown")


def _cores() -> int:
    """Those that this account may use."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
