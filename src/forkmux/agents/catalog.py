"""The user's agents: each by its name, and which one a process or a file is."""

import json
import os
from collections.abc import Mapping
from typing import Any

from forkmux.agents import Agent, AgentSpec, practice, provider
from forkmux.agents.command_line import JAVASCRIPT, SHELLS, program_name, runtime_name, script_in
from forkmux.agents.registry import adapted, build, command_variable, specs
from forkmux.agents.spec import matches
from forkmux.model import Environ
from forkmux.model.providers import Provider
from forkmux.system import processes, programs

_LONGEST_SCRIPT = 20_000  # bytes
LONGEST_SHELL_SCRIPT = 1_000_000  # bytes that are read of one


class Catalog:
    def __init__(self, providers: Mapping[str, Provider]) -> None:
        self.providers = providers
        self._by_program = {p: spec.name for spec in specs().values() for p in spec.programs}
        self._by_package = {p: spec.name for spec in specs().values() for p in spec.packages}
        self._by_program = provider.own_programs(providers) | self._by_program

    def names(self, *, with_practice: bool = False) -> list[str]:
        """The agents to offer: those with an adapter, then the user's providers."""
        names = [spec.name for spec in adapted() if with_practice or spec is not practice.SPEC]
        return list(dict.fromkeys([*names, *self.providers]))

    def get(self, name: str, environ: Environ) -> Agent:
        """Any name will do: one that is not known is a program on PATH with no adapter."""
        if self.providers:
            if environ.get(provider.MARKER) != name:
                environ = self.neutral(environ)
            if name in self.providers:
                return provider.configured(name, self.providers[name], environ)
        spec = specs().get(name) or AgentSpec(name, name, ())
        agent = build(name, spec, _command(spec, environ), environ)
        agent.wrapper_keys = recorded_command(spec, environ).get("keys", ())
        return agent

    def neutral(self, environ: Environ) -> Mapping[str, str]:
        """An environment less the endpoint and key that one of the providers put there."""
        if not self.providers:
            return environ
        return provider.neutral(self.providers, environ)

    def spec(self, name: str) -> AgentSpec:
        if name in self.providers:
            return provider.spec_of(name, self.providers[name])
        return specs().get(name) or AgentSpec(name, name, ())

    def recognise(self, process: processes.Process) -> str | None:
        """The family, or the provider with its own harness, that a process belongs to."""
        script = script_of(process)
        name = self.named_by(script) or self._by_program.get(program_name(process.name))
        return name or self._behind_link(process, script)

    def named_by(self, path: str) -> str | None:
        """The family or provider that a file belongs to, going by its path."""
        by_package = (name for part, name in self._by_package.items() if part in path)
        return self._by_program.get(program_name(path)) or next(by_package, None)

    def _behind_link(self, process: processes.Process, script: str) -> str | None:
        """An agent that was started through a symlink of another name."""
        if not script:  # a kernel thread
            return None
        if script != process.argv[0]:
            is_script = runtime_name(process.argv[0]) in JAVASCRIPT and os.path.isabs(script)
            name = self.named_by(os.path.realpath(script)) if is_script else None
            return name if name in specs() else None
        executable = process.executable() or ""
        spec = specs().get(self.named_by(executable.removesuffix(" (deleted)")) or "")
        if not spec or not spec.adapter or spec.marker in process.environ():
            return None
        # Agents also run their own file under other names, as a search tool or a sandbox.
        above = process.ancestors()[:1]
        return None if above and above[0].executable() == executable else spec.name

    def is_daemon(self, process: processes.Process) -> bool:
        spec = specs().get(self.recognise(process) or "")
        start = spec.daemon if spec else ()
        return bool(start) and tuple(process.argv[1 : 1 + len(start)]) == start

    def running(self, name: str, environ: Environ) -> Agent:
        """The agent for a process that `recognise` named, as its variables configure it."""
        if self.providers:
            name = provider.chosen_by(name, self.providers, environ)
        return self.get(name, environ)


def recorded_command(spec: AgentSpec, environ: Environ) -> dict[str, Any]:
    return dict(json.loads(environ.get(command_variable(spec)) or "{}"))


def _command(spec: AgentSpec, environ: Environ) -> tuple[str, ...]:
    """The one that `restarting` found, unless it is gone."""
    if not (found := recorded_command(spec, environ)):
        return (spec.name,)
    argv = tuple(found["argv"])
    if not all(map(os.path.exists, argv)):
        return argv if found["required"] else (spec.name,)
    # Subcommands such as `opencode import` refuse a conversation's flags. So the wrapper that adds
    # those is put back only to open one, which `wrapped` does.
    behind = found.get("behind")
    if behind and found.get("adds_flags") and all(key in environ for key in found["keys"]):
        return tuple(behind) if all(map(os.path.exists, behind)) else argv
    return argv


def wrapper_path(agent: Agent) -> str | None:
    """The script or shim that an agent's command runs, if it runs one."""
    if not agent.spec.tested:
        return None
    found = recorded_command(agent.spec, agent.environ)
    if agent.name == agent.spec.name and list(agent.command) == found.get("behind"):
        return script_in(found["argv"])
    script = script_in(agent.command)
    path = script if os.path.isabs(script) else programs.which(script, agent.environ)
    if not path or is_own(agent.spec, path):
        return None
    # A provider may name `npx` or `bwrap`, and then its command hides nothing.
    is_named = agent.name == agent.spec.name or belongs_to(agent.spec, path)
    return path if is_named or is_shell_script(script_text(path)) else None


def belongs_to(spec: AgentSpec, path: str) -> bool:
    return program_name(path) in spec.programs or any(part in path for part in spec.packages)


def is_own(spec: AgentSpec, path: str) -> bool:
    """Whether a file is the agent as its maker ships it, and no wrapper or shim."""
    real = os.path.realpath(path)
    if not belongs_to(spec, real) or not os.path.isfile(real):
        return False
    return any(part in real for part in spec.packages) or not script_text(real)


def script_text(path: str) -> str:
    """Empty for a compiled program, and for a long one in any language but the shell's."""
    if start_of(path, 2) != "#!":
        return ""
    text = start_of(path)
    if len(os.fsencode(text)) < _LONGEST_SCRIPT:
        return text
    return start_of(path, LONGEST_SHELL_SCRIPT) if is_shell_script(text) else ""


def is_shell_script(text: str) -> bool:
    interpreter = text.partition("\n")[0].removeprefix("#!").split()
    return any(runtime_name(word) in SHELLS for word in interpreter)


def start_of(path: str, size: int = _LONGEST_SCRIPT) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read(size))
    except OSError:
        return ""


def script_of(process: processes.Process) -> str:
    """The program that a process runs, looking behind node, bun, deno, python or a shell."""
    return script_in(process.argv)


def without_conversation(environ: Environ) -> dict[str, str]:
    """An environment less what any agent set for one conversation."""
    inside = [spec for spec in adapted() if spec.marker and spec.marker in environ]
    patterns = tuple(name for spec in inside for name in spec.conversation_variables)
    return {name: value for name, value in environ.items() if not matches(name, patterns)}
