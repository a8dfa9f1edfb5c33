"""From the value of --host to a machine."""

from collections.abc import Sequence

from forkmux.core import App
from forkmux.core.hosts import connection, known, polling, requests
from forkmux.model import ForkmuxError, NotFound, counted
from forkmux.model.hosts import AUTO, LOCAL, Unreachable


def get_ready(app: App, word: str) -> None:
    """Raises if there is no such host."""
    if word != AUTO:
        connection.warm_up(app, word)


def resolve(app: App, words: Sequence[str], agents: Sequence[str | None]) -> list[str | None]:
    """A host for each word, or None for this machine. Each is to run the agent in its place."""
    for word in set(words) - {LOCAL, AUTO}:
        known.ssh_to(app, word)
    loads = _loads(app) if AUTO in words else {}
    chosen: list[str | None] = []
    for word, agent in zip(words, agents, strict=True):
        name = _least_busy(app, loads, agent) if word == AUTO else word
        if name in loads:  # so that the entrants of a race spread out
            loads[name] = loads[name]._replace(busy=loads[name].busy + 1)
        chosen.append(None if name == LOCAL else name)
    return chosen


def _loads(app: App) -> dict[str, requests.Busy]:
    if not app.config.hosts:
        raise NotFound("--host auto has no host to choose.", "Add one with `forkmux host add`.")
    asked = dict.fromkeys(app.config.hosts, requests.Load())
    replies = polling.ask_each(app, asked, requests.Busy, may_take_long=True)
    if loads := {name: one for name, one in replies.items() if isinstance(one, requests.Busy)}:
        return loads
    detail = "\n".join(one.cause for one in replies.values() if isinstance(one, ForkmuxError))
    raise Unreachable("No host can be reached.", "See `forkmux host doctor`.", detail=detail)


def _least_busy(app: App, loads: dict[str, requests.Busy], agent: str | None) -> str:
    able = [name for name, load in loads.items() if agent is None or agent in load.agents]
    if not able:
        cause = f"No host that can be reached has {agent}."
        raise ForkmuxError(cause, "`forkmux host doctor` lists the agents of each.")
    name = min(able, key=lambda h: (loads[h].busy / max(loads[h].cores, 1), -loads[h].cores))
    busy, cores = counted(loads[name].busy, "busy agent"), counted(loads[name].cores, "core")
    app.notice(f"Chose {name}, which has {busy} on {cores}.")
    return name
