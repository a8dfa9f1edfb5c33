"""Finding the agents that run now, from the process table and tmux alone."""

from collections.abc import Iterable

from forkmux.agents import Agent, Instance, base
from forkmux.agents.wrapping import launchers, restarting
from forkmux.core import App
from forkmux.model import NamedTuple
from forkmux.system import processes, tmux
from forkmux.system.processes import Process
from forkmux.system.tmux import Pane, Server


class Running(NamedTuple):
    agent: Agent  # with that process's own environment
    instance: Instance
    observation: base.Observation


class Caller(NamedTuple):
    """The agent whose tool call, hook or shell escape started this process."""

    agent: Agent
    process: Process
    agent_id: str | None  # the conversation, if the call itself names it
    running: Running | None  # None if a daemon ran the call for a conversation elsewhere

    def naming(self, agent_id: str | None) -> "Caller":
        elsewhere = self.running and agent_id and self.running.observation.id != agent_id
        return self._replace(agent_id=agent_id, running=None if elsewhere else self.running)


class Panes:
    """The panes of each tmux server, listed once."""

    def __init__(self) -> None:
        self._by_server: dict[Server, dict[int, Pane]] = {}

    def on(self, server: Server | None) -> dict[int, Pane]:
        """By the pid of their first process."""
        if server and server not in self._by_server:
            living = (pane for pane in server.panes() if pane.pid and not pane.dead)
            self._by_server[server] = {pane.pid: pane for pane in living}
        return self._by_server[server] if server else {}

    def holding(self, line: Iterable[Process], *servers: Server | None) -> Pane | None:
        """The pane of a process, given with its ancestors."""
        pids = [process.pid for process in line]
        listings = map(self.on, servers)
        return next((panes[pid] for panes in listings for pid in pids if pid in panes), None)


def everything(app: App, panes: Panes) -> list[Running]:
    """The user's agents. One that another runs as a tool is part of that one, and not listed."""
    table, home = processes.Table(), app.call.environ.get("HOME")
    found: list[Running] = []
    pending: list[tuple[tuple[Process, ...], bool]] = [((top,), False) for top in table.roots()]
    while pending:
        line, inside_agent = pending.pop()
        process = line[0]
        if _is_tmux(process) or (inside_agent and app.agents.is_daemon(process)):
            line, inside_agent = (), False
        elif not inside_agent and app.agents.recognise(process):
            agent = launchers.behind(app.agents, table, process)
            mine = agent.environ().get("HOME") == home or process.environ().get("HOME") == home
            pane = panes.holding(line, app.tmux, _server_around((agent, *line)) if mine else None)
            if (mine or pane) and (running := _observe(app, agent, process, pane)):
                found.append(running)
                inside_agent = True
        pending += [((child, *line), inside_agent) for child in table.children(process.pid)]
    return sorted(found, key=lambda running: float(running.instance.process.start))


def in_pane(app: App, pane: Pane) -> Running | None:
    """The outermost agent under a pane's first process."""
    table = processes.Table()
    for process in table.descendants(pane.pid):
        if app.agents.recognise(process):
            agent = launchers.behind(app.agents, table, process)
            if running := _observe(app, agent, process, pane):
                return running
    return None


def caller(app: App, panes: Panes, tool_call: base.ToolCall | None = None) -> Caller | None:
    line: list[Process] = []
    for process in Process(app.call.pid).ancestors():
        if _is_tmux(process):
            break
        line.append(process)
    names = [app.agents.recognise(process) for process in line]
    # macOS hides the variables of a shell script, so the program behind it stands for the agent.
    nearest = next((n for n, name in enumerate(names) if name and line[n].environ()), None)
    if nearest is None or not (name := names[nearest]):
        return None
    own = nearest
    # An agent may be several processes, one above the other.
    while names[own + 1 : own + 2] == [name] and line[own + 1].environ():
        if launchers.launched(app.agents, line[own + 1], line[own]):
            break
        own += 1
    process = line[own]
    environ = process.environ()
    if environ.get("HOME") != app.call.environ.get("HOME") and not _shares_server(app, environ):
        return None
    above = [line[n] for n in range(own + 1, len(line)) if names[n]]
    wrappers = [other for other in above if launchers.launched(app.agents, other, process)]
    nested = len(wrappers) < len(above)
    pane = None if nested else panes.holding(line[own:], _server_around(line[own:]))
    running = _observe(app, process, wrappers[-1] if wrappers and not nested else process, pane)
    agent = running.agent if running else app.agents.running(name, environ)
    found = Caller(agent, process, None, running)
    if tool_call:
        return found.naming(agent.observer.mcp_caller_id(line[nearest], tool_call))
    known = app.call.agent_id
    return found.naming(known or agent.observer.caller_id(line[nearest], app.call.environ))


def _server_around(line: Iterable[Process]) -> Server | None:
    """People hide $TMUX from an agent to get its full colours, so its ancestors are asked too."""
    return next(filter(None, (tmux.server_in(process.environ()) for process in line)), None)


def _shares_server(app: App, environ: dict[str, str]) -> bool:
    """Whether an agent with another HOME is still the user's: it runs on the same tmux server."""
    return bool(environ.get("TMUX")) and environ["TMUX"] == app.call.environ.get("TMUX")


def _observe(app: App, process: Process, outermost: Process, pane: Pane | None) -> Running | None:
    """`outermost` is the wrapper that launched the agent's process, or else that process."""
    name = app.agents.recognise(process)
    # One with no variables has just ended, and its account cannot be told.
    if not name or not process.environ() or launchers.is_left_over(app.agents, process):
        return None
    instance, launcher = Instance(process, pane), None if outermost is process else outermost
    agent = restarting.agent_of(app.agents, name, instance, launcher)
    observation = agent.observer.observe(instance)
    if observation is None:
        return None
    return Running(agent, Instance(process, None if observation.detached else pane), observation)


def _is_tmux(process: Process) -> bool:
    """A server is no part of whatever happened to start it."""
    return process.program == "tmux"
