"""Which command starts an agent again the way that a running one was started.

A wrapper is used again, since it may choose the account or be a sandbox. One that would undo a
fork's mode, model or folder is passed over for the program behind it: the fork inherits the flags
and variables of the running agent anyway.
"""

import json
import os
import re
from collections.abc import Iterable

from forkmux.agents import catalog, claude, launchers
from forkmux.agents.base import Agent, Instance
from forkmux.agents.catalog import Catalog
from forkmux.agents.family import Family, matches
from forkmux.system import programs
from forkmux.system.processes import Process

_LONGEST_SCRIPT = 20_000  # bytes; a longer file is a program
_SANDBOXES = (
    *("bwrap", "docker", "firejail", "landrun", "nsjail", "podman", "sandbox-exec", "srt"),
    *("sudo", "systemd-run", "unshare"),
)
# Besides each adapter's flags for its mode.
_WIDENING = (
    *("--allowedTools", "--allowed-tools", "--approve-for-me", "--ask-for-approval", "--full-auto"),
    *("--dangerously-bypass-approvals-and-sandbox", "--sandbox", "--yolo"),
)
_CHOOSING = ("--continue", "--resume", "--session", "--session-id")  # a conversation
_REPEATABLE = ("-c", "--config", "--add-dir", "--enable", "--disable", "--include-directories")
# Folders that are on PATH only under npx and its like, or while a version manager chooses them.
_PASSING = ("/node_modules/", "/installs/", "/versions/", "/tools/image/", "/fnm", "/nix/store/")
_SHIM_GUARD = "_VOLTA_TOOL_RECURSION"  # with it set, Volta's shims look only on PATH


def agent_of(agents: Catalog, name: str, instance: Instance, launcher: Process | None) -> Agent:
    """The agent of a running process, with a command that starts another like it."""
    environ = instance.process.environ()
    agent = agents.running(name, environ)
    family = agent.family
    if not family.tested or agent.name in agents.providers:  # a provider has its own command
        return agent
    on_path = programs.which(family.name, environ)
    usual = _file_of(agents, family, launcher) if launcher else on_path
    wrapper = usual if usual and (launcher or not _is_own(agents, family, usual)) else None
    own = _own_file(agents, family, instance, wrapper)
    if wrapper and (not own or _may_be_reused(agent, wrapper, instance.process, launcher)):
        if launcher:
            return _through(agents, agent, wrapper, launcher)
        chosen: str | None = wrapper
    elif not wrapper and usual and (not own or _installation(usual) == _installation(own)):
        chosen = usual
    else:
        chosen = own
    if not chosen or (chosen == on_path and _is_always_on_path(family, chosen)):
        return agent
    return _with_command(agents, agent, environ, _argv(chosen, instance.process), required=False)


def widening_by_wrapper(agent: Agent) -> list[str]:
    """The flags for a mode that the agent's command adds by itself, if it is a script."""
    program = agent.program()
    if not program or not agent.family.tested or _is_own(Catalog({}), agent.family, program):
        return []
    deciding = {*agent.mode_switches, *agent.mode_options, *_WIDENING}
    return sorted(flag for flag in deciding & _flags(_words(_text(program))) if flag[:2] == "--")


def _through(agents: Catalog, agent: Agent, wrapper: str, launcher: Process) -> Agent:
    """The wrapper adds its keys again, so a revival need not ask for them."""
    environ, before = dict(agent.environ), launcher.environ()
    keys = []
    if before:  # macOS hides the variables of its own shells
        added = environ.keys() - before.keys()
        keys = [name for name in added if matches(name, agent.family.key_variables)]
        environ["PATH"] = before.get("PATH", os.defpath)
    for name in (*keys, _SHIM_GUARD):
        environ.pop(name, None)
    # Without it there would be no key for the endpoint, or no sandbox.
    required = bool(keys) or _confines(_text(wrapper))
    return _with_command(agents, agent, environ, _argv(wrapper, launcher), required=required)


def _with_command(
    agents: Catalog, agent: Agent, environ: programs.Environ, argv: list[str], *, required: bool
) -> Agent:
    command = json.dumps({"argv": argv, "required": required})
    return agents.get(agent.name, {**environ, catalog.command_variable(agent.family): command})


def _may_be_reused(agent: Agent, wrapper: str, process: Process, launcher: Process | None) -> bool:
    """One that has replaced itself with the agent can be judged only by its text."""
    text = _text(wrapper)
    if _confines(text):
        return True
    passes_on = not text or re.search(r"\$\{?[@*]|(?i:argv)", text)
    # Words after the arguments would follow a prompt's `--`, and `cd` would leave a worktree.
    if not passes_on or re.search(r'(?m)"\$@" +-|^\s*cd ', text):
        return False
    written, running_with = _flags(_words(text)), _flags(launchers.arguments(process))
    added = written & running_with
    if launcher:
        added |= running_with - _flags(launchers.arguments(launcher))
    decisive = {*agent.mode_switches, *agent.mode_options, *_WIDENING, *_CHOOSING}
    if decisive & (added | {flag for flag in written if flag.startswith("--")}):
        return False
    if agent.family.name == claude.FAMILY.name:  # of a flag that it gets twice, it takes the last
        return not added & {"-c", "-r"}
    return added <= set(_REPEATABLE)


def _own_file(
    agents: Catalog, family: Family, instance: Instance, wrapper: str | None
) -> str | None:
    """The agent's own program, as the running one was given it."""
    process, pane = instance
    if (path := _file_of(agents, family, process)) and _is_own(agents, family, path):
        return path
    # Kimi Code overwrites its arguments, so it takes what the shell, a script or tmux remembers.
    environ = process.environ()
    words = [environ.get("_", ""), *_words(_text(wrapper) if wrapper else "")]
    words += [word for above in process.ancestors()[:1] for word in _words(" ".join(above.argv))]
    words += _words(pane.start_command) if pane else []
    paths = (os.path.join(process.cwd() or "/", word) for word in words if "/" in word)
    return next((path for path in paths if _is_own(agents, family, path)), None)


def _file_of(agents: Catalog, family: Family, process: Process) -> str | None:
    """By the name that it was started under, since a link outlasts an update."""
    script = catalog.script_of(process)
    if "/" in script:
        named: str | None = os.path.normpath(os.path.join(process.cwd() or "/", script))
    else:
        named = programs.which(script, process.environ())
    if process.argv[:1] != [script]:
        return named
    executable = process.executable() or ""
    if named and (os.path.realpath(named) == executable or _is_own(agents, family, named)):
        return named
    return executable if os.path.exists(executable) else None


def _is_own(agents: Catalog, family: Family, path: str) -> bool:
    """Whether a file is the agent as its maker ships it, and no wrapper or shim."""
    real = os.path.realpath(path)
    if agents.named_by(real) != family.name or not os.path.isfile(real):
        return False
    return any(part in real for part in family.packages) or not _text(real)


def _installation(path: str) -> str:
    """What the files of one installation share, such as a launcher and its program."""
    real = os.path.realpath(path)
    return real.partition("/node_modules/")[0].partition("/claude/versions/")[0]


def _is_always_on_path(family: Family, path: str) -> bool:
    is_passing = any(part in path for part in _PASSING)
    return not is_passing and programs.which(family.name) is not None


def _argv(path: str, process: Process) -> list[str]:
    """A script comes with its runtime, which a version manager may not have on PATH later."""
    runtime = None
    if not os.access(path, os.X_OK):
        runtime = process.executable()
    elif _start(path, 30).startswith(b"#!/usr/bin/env node"):
        runtime = programs.which("node", process.environ())
    if not runtime:
        return [path]
    # An adapter tells the program from its arguments by its name, which a link may lack.
    is_named = os.path.basename(path) in catalog.FAMILIES
    return [runtime, path if is_named else os.path.realpath(path)]


def _confines(text: str) -> bool:
    return any(os.path.basename(word) in _SANDBOXES for word in _words(text))


def _text(path: str) -> str:
    """A script less its comments. Empty for any other file."""
    data = _start(path, _LONGEST_SCRIPT)
    if not data.startswith(b"#!") or len(data) == _LONGEST_SCRIPT:
        return ""
    return re.sub(r"(?m)^\s*#.*", " ", os.fsdecode(data))


def _start(path: str, size: int) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(size)
    except OSError:
        return b""


def _words(text: str) -> list[str]:
    return re.findall(r"""[^\s"'=;,()\[\]]+""", text) if text else []


def _flags(words: Iterable[str]) -> set[str]:
    return {word.partition("=")[0] for word in words if word.startswith("-")} - {"-", "--"}
