"""Which command starts an agent again the way that a running one was started.

That is its wrapper, if it had one. `wrappers` judges whether that will do for a given fork.
"""

import json
import os
import re

from forkmux.agents import Agent, AgentSpec, Instance, catalog, registry
from forkmux.agents.catalog import Catalog
from forkmux.agents.spec import matches
from forkmux.agents.wrapping import launchers
from forkmux.system import processes, programs
from forkmux.system.processes import Process

# Folders that are on PATH only under npx and its like, or while a version manager chooses them.
_PASSING = ("/node_modules/", "/installs/", "/versions/", "/tools/image/", "/fnm", "/nix/store/")
_SHIM_GUARD = "_VOLTA_TOOL_RECURSION"  # with it set, Volta's shims look only on PATH


def agent_of(agents: Catalog, name: str, instance: Instance, launcher: Process | None) -> Agent:
    """The agent of a running process, with a command that starts another like it."""
    environ = instance.process.environ()
    agent = agents.running(name, environ)
    spec = agent.spec
    if not spec.tested or agent.name in agents.providers:  # a provider has its own command
        return agent
    on_path = programs.which(spec.name, environ)
    usual = _file_of(spec, launcher) if launcher else on_path
    own = _own_file(spec, instance)
    if usual and (launcher or not catalog.is_own(spec, usual)):
        if wrapped := _through(agents, agent, instance.process, usual, launcher, own):
            return wrapped
        chosen = own
    elif usual and (not own or _installation(spec, usual) == _installation(spec, own)):
        chosen = usual
    else:
        chosen = own
    if not chosen or (chosen == on_path and _is_always_on_path(spec, chosen)):
        return agent
    command = {"argv": _argv(chosen, instance.process), "required": False}
    return agents.get(agent.name, {**environ, registry.command_variable(spec): json.dumps(command)})


def _through(
    agents: Catalog, agent: Agent, inner: Process, path: str, outer: Process | None, own: str | None
) -> Agent | None:
    """None if the agent cannot have come through this wrapper, which is only on its PATH."""
    from forkmux.agents.wrapping import wrapper_options, wrapper_scripts

    spec, environ = agent.spec, dict(agent.environ)
    script = wrapper_scripts.read(path, spec, environ)
    written = wrapper_options.parse(agent.flags, script.flags)
    running = wrapper_options.parse(agent.flags, launchers.arguments(inner))
    if agent.flags.overwritten:
        running = written
    # macOS hides the variables of its own shells.
    before = outer.environ() if outer else {}
    if outer:
        given = wrapper_options.parse(agent.flags, launchers.arguments(outer))
        added = [option for option in running if option not in given or option in written]
        isolates = processes.differ_in_namespaces(outer, inner)
    else:
        named = {option.flag for option in written}
        added = [option for option in running if option.flag in named]
        isolates = not script.direct and processes.is_isolated(inner)
        differs = named - {option.flag for option in running} or any(
            name not in environ or value not in (None, environ[name])
            for name, value in script.variables.items()
        )
        is_certain = script.plain or not (script.branches or isolates)
        # A shell notes in `_` which file it started.
        if own and ((differs and is_certain) or (script.plain and environ.get("_") == own)):
            return None
    is_set = {k for k in environ if k not in before} if before else set()
    changed = {*is_set, *script.variables} & environ.keys()
    keys = sorted(name for name in changed if matches(name, spec.key_variables))
    own = own or script.program
    command = {
        "argv": _argv(path, outer or inner),
        # Without it there would be no key for the endpoint, or no sandbox.
        "required": bool(keys) or isolates or not script.direct,
        "keys": keys,
        "isolates": isolates,
        "adds_flags": bool(added),
        "behind": _argv(own, inner) if own else None,
    }
    environ[registry.command_variable(spec)] = json.dumps(command)
    seen: dict[str, object] = {"added": added, "path": environ.get("PATH", os.defpath)}
    if not outer:  # its use is only inferred, so it may add no flag that this agent lacks
        seen["only"] = [option.flag for option in running]
    environ[registry.SEEN] = json.dumps(seen)
    if before:
        environ["PATH"] = before.get("PATH", os.defpath)
    environ.pop(_SHIM_GUARD, None)
    return agents.get(agent.name, environ)


def _own_file(spec: AgentSpec, instance: Instance) -> str | None:
    """The agent's own program, as the running one was given it."""
    process, pane = instance
    if (path := _file_of(spec, process)) and catalog.is_own(spec, path):
        return path
    # Kimi Code overwrites its arguments, so it takes what the shell or tmux remembers.
    remembered = [process.environ().get("_", ""), pane.start_command if pane else ""]
    remembered += [word for above in process.ancestors()[:1] for word in above.argv]
    words = re.findall(r"""[^\s"'=;]*/[^\s"';]+""", " ".join(remembered))
    paths = (os.path.join(process.cwd() or "/", word) for word in words)
    return next((path for path in paths if catalog.is_own(spec, path)), None)


def _file_of(spec: AgentSpec, process: Process) -> str | None:
    """By the name that it was started under, since a link outlasts an update."""
    script = catalog.script_of(process)
    if "/" in script:
        named: str | None = os.path.normpath(os.path.join(process.cwd() or "/", script))
    else:
        named = programs.which(script, process.environ())
    if process.argv[:1] != [script]:
        return named
    executable = process.executable() or ""
    if named and (os.path.realpath(named) == executable or catalog.is_own(spec, named)):
        return named
    return executable if os.path.exists(executable) else None


def _installation(spec: AgentSpec, path: str) -> str:
    """What the files of one installation share, such as a launcher and its program."""
    real = os.path.realpath(path)
    return min((real.partition(part)[0] for part in ("/node_modules/", *spec.packages)), key=len)


def _is_always_on_path(spec: AgentSpec, path: str) -> bool:
    is_passing = any(part in path for part in _PASSING)
    return not is_passing and programs.which(spec.name) is not None


def _argv(path: str, process: Process) -> list[str]:
    """A script comes with its runtime, which a version manager may not have on PATH later."""
    runtime = None
    if not os.access(path, os.X_OK):
        runtime = process.executable()
    elif catalog.start_of(path, 30).startswith("#!/usr/bin/env node"):
        runtime = programs.which("node", process.environ())
    if not runtime:
        return [path]
    # An adapter tells the program from its arguments by its name, which a link may lack.
    is_named = os.path.basename(path) in registry.specs()
    return [runtime, path if is_named else os.path.realpath(path)]
