"""Other machines, and whether they can take a fork."""

from collections.abc import Sequence

from forkmux import __version__
from forkmux.model import NamedTuple, counted, one_line
from forkmux.present.cells import Cell, Lines, Table
from forkmux.workflows.hosts.examining import Health
from forkmux.workflows.hosts.managing import Row

_LOGINS = {True: "logged in", False: "logged out", None: "login unknown"}


class Host(NamedTuple):
    name: str
    destination: str
    ssh_options: tuple[str, ...]
    send_ignored: tuple[str, ...]
    forks: int
    reachable: bool
    busy: int | None  # its agents that are at work, whoever has started them
    cores: int | None


class Agent(NamedTuple):
    name: str
    logged_in: bool | None


class HostHealth(NamedTuple):
    name: str
    ok: bool
    version: str | None
    python: str | None
    tmux: str | None
    git: str | None
    cores: int | None
    agents: tuple[Agent, ...]  # those that are installed
    problems: tuple[str, ...]


def host(row: Row) -> Host:
    name, entry, forks, load = row
    given = entry.destination or name, entry.ssh_options, entry.send_ignored
    return Host(name, *given, forks, load is not None, load and load.busy, load and load.cores)


def table(hosts: Sequence[Host]) -> Lines:
    if not hosts:
        yield "No hosts. Add one with `forkmux host add NAME DESTINATION`."
        return
    cells: list[list[Cell]] = [
        [
            one.name,
            " ".join([*one.ssh_options, one.destination]),
            str(one.forks),
            f"{one.busy} busy, {counted(one.cores or 0, 'core')}"
            if one.reachable
            else ("no answer", "red"),
        ]
        for one in hosts
    ]
    yield Table(["NAME", "DESTINATION", "FORKS", "NOW"], cells)


def health(found: Health) -> HostHealth:
    problems = tuple(f"{problem.cause} {problem.hint}" for problem in found.problems)
    if (told := found.description) is None:
        return HostHealth(found.name, False, None, None, None, None, None, (), problems)
    agents = tuple(Agent(*agent) for agent in told.agents)
    versions = told.version, told.python, told.tmux, told.git
    return HostHealth(found.name, not problems, *versions, told.cores, agents, problems)


def health_lines(found: Health) -> Lines:
    yield found.name, "bold"
    if told := found.description:
        ours = "" if told.version == __version__ else f" (this machine has {__version__})"
        facts = {
            "forkmux": f"{told.version}{ours}, on Python {told.python}",
            "tmux": told.tmux or "not installed",
            "git": told.git or "not installed",
            "cores": str(told.cores),
            **{agent.name: _LOGINS[agent.is_logged_in] for agent in told.agents},
        }
        yield Table([], [[f"  {one_line(k, 40)}", one_line(fact)] for k, fact in facts.items()])
        if not told.agents:
            yield "  No agent is installed there. Install one, and log in to it.", "yellow"
    for problem in found.problems:
        yield f"  {problem.cause}", "red"
        yield from (f"    {line}" for line in problem.detail.splitlines())
        yield f"  {problem.hint}"
