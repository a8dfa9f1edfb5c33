"""`host doctor`: whether each host can take a fork."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from forkmux.core import App
from forkmux.core.hosts import connection, known, requests
from forkmux.model import ForkmuxError, NamedTuple
from forkmux.model.text import is_older


class Health(NamedTuple):
    name: str
    description: requests.Description | None  # None if it gave none
    problems: list[ForkmuxError]


def examine(app: App, names: Sequence[str]) -> list[Health]:
    """Each is searched for its forkmux afresh. Only one by itself may ask for a password."""
    for name in names:
        known.ssh_to(app, name)
    if len(names) == 1:
        return [_examined(app, names[0])]

    def in_thread(name: str) -> Health:
        with closing(App(app.call._replace(ask=None))) as own:
            return _examined(own, name)

    with ThreadPoolExecutor(max(len(names), 1)) as pool:
        return list(pool.map(in_thread, names))


def judged(name: str, described: requests.Description) -> Health:
    problems = []
    needed = ("tmux", described.tmux, (3, 2)), ("git", described.git, (2, 34))
    for program, version, (major, minor) in needed:
        hint = f"Install {program} {major}.{minor} or later there."
        if version is None:
            problems.append(ForkmuxError(f"{name} has no {program}.", hint))
        elif is_older(version, (major, minor)):
            problems.append(ForkmuxError(f"The {program} on {name} is too old.", hint))
    return Health(name, described, problems)


def _examined(app: App, name: str) -> Health:
    try:
        host = known.search(app, name, known.ssh_to(app, name))
        return judged(name, connection.meet(app, host, with_logins=True)[1])
    except ForkmuxError as error:
        return Health(name, None, [error])
