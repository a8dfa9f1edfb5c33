"""Telling an agent from the wrapper script or shim that started it and waits for its end.

Both go by the agent's name. Only the agent has the pid, the open files, and the flags and variables
that the wrapper added. An agent that runs another of its kind as a tool is no launcher.
"""

import os

from forkmux.agents import catalog, command_line
from forkmux.system.processes import Process, Table, identified


def behind(agents: catalog.Catalog, table: Table, process: Process) -> Process:
    """The agent that a recognised process has launched, or else that process itself."""
    pending = list(table.children(process.pid))
    while pending:
        below = pending.pop(0)
        if agents.recognise(below):
            if launched(agents, process, inner := behind(agents, table, below)):
                return inner
        elif below.program != "tmux":
            pending += table.children(below.pid)
    return process


def launched(agents: catalog.Catalog, outer: Process, inner: Process) -> bool:
    """Whether `outer` is only the launcher of its descendant `inner`."""
    outer_name, name = agents.recognise(outer), agents.recognise(inner)
    if not outer_name or not name or agents.spec(outer_name) != agents.spec(name):
        return False
    if _program(outer) == _program(inner) or _has_changed(inner):
        return False
    if not is_shell(outer):
        marker = agents.spec(name).marker or ""
        is_tool = outer.environ().get(marker) != inner.environ().get(marker)
        if is_tool or is_shell(inner) or outer.session() != inner.session():
            return False
        spec = agents.spec(name)
        if spec.keeps_launcher and any(part in _program(outer) for part in spec.packages):
            return False
    # An agent starts itself as an MCP server, and a wrapper may first ask for the version.
    flags = agents.get(name, inner.environ()).flags
    return flags.is_interactive(arguments(inner)) or not flags.is_interactive(arguments(outer))


def is_left_over(agents: catalog.Catalog, process: Process) -> bool:
    """A wrapper that runs nothing, as when it waits for a key after its agent has ended."""
    if not is_shell(process) or not agents.spec(agents.recognise(process) or "").tested:
        return False
    return not Table().children(process.pid)


def is_shell(process: Process) -> bool:
    return bool(process.argv) and command_line.runtime_name(process.argv[0]) in command_line.SHELLS


def arguments(process: Process) -> list[str]:
    """Those after the program, or after the script that a runtime was given."""
    argv, script = process.argv, catalog.script_of(process)
    return argv[argv.index(script) + 1 :] if script in argv else []


def _has_changed(process: Process) -> bool:
    """A helper, such as git, has the agent's name and arguments from its fork until its exec.

    A process's facts are read one at a time, so some may be from before that and some from after.
    """
    now = identified(process.identity)
    if now is None or not any(now.argv):  # it has no arguments during an exec or an exit
        return True
    return (now.name, now.argv) != (process.name, process.argv)


def _program(process: Process) -> str:
    script = catalog.script_of(process)
    if process.argv[:1] == [script]:
        return process.executable() or script
    return os.path.realpath(os.path.join(process.cwd() or "/", script))
