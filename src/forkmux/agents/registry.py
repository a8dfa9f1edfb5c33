"""The kinds of agent: those that are built in, and those that other packages register."""

from collections.abc import Mapping
from functools import cache

from forkmux.agents import (
    Agent,
    AgentSpec,
    claude,
    codex,
    copilot,
    gemini,
    kimi,
    opencode,
    pi,
    practice,
)
from forkmux.agents.plugins import Plugins, broken, installed
from forkmux.agents.spec import load
from forkmux.model import Environ

# With a family's name in capitals, the variable that says how to start it if its name will not do.
# It is only ever in `Agent.environ`, and is recorded with the account, which a wrapper may choose.
COMMAND = "FORKMUX_COMMAND_"
# What a wrapper gave a running agent. It may hold a key, so it is not recorded.
SEEN = COMMAND + "SEEN"
_PLAIN = "forkmux.agents.plain:ADAPTER"
BUILT_IN = tuple(one.SPEC for one in (claude, codex, gemini, opencode, kimi, pi, copilot, practice))
# Known as parents, though nothing can be read from them.
_RECOGNISED = (
    AgentSpec("cursor-agent", "Cursor Agent", ("cursor-agent",), packages=("/cursor-agent/",)),
    AgentSpec("aider", "Aider", ("aider",)),
    AgentSpec("amp", "Amp", ("amp",), packages=("/@sourcegraph/amp/",)),
    AgentSpec("goose", "Goose", ("goose",)),
)


@cache
def plugins() -> Plugins:
    return installed(BUILT_IN)


def command_variable(spec: AgentSpec) -> str:
    return COMMAND + spec.name.upper().replace("-", "_")


@cache
def adapted() -> tuple[AgentSpec, ...]:
    """The agents that have an adapter, built in or from a plugin."""
    return tuple(
        spec._replace(account_variables=(*spec.account_variables, command_variable(spec)))
        if spec.tested
        else spec
        for spec in (*BUILT_IN, *plugins().specs)
    )


@cache
def specs() -> Mapping[str, AgentSpec]:
    """All that are known. A plugin may supply the adapter for one that is only recognised."""
    return {spec.name: spec for spec in (*_RECOGNISED, *adapted())}


def build(name: str, spec: AgentSpec, command: tuple[str, ...], environ: Environ) -> Agent:
    """The agent of a plugin with a broken adapter has no abilities, and cannot be started."""
    if not spec.adapter or any(spec.name == built_in.name for built_in in BUILT_IN):
        return Agent(name, spec, load(spec.adapter or _PLAIN), command, environ)
    from forkmux.agents.guarding import GuardedAgent  # most users have no plugin

    try:
        return GuardedAgent(name, spec, command, environ)
    except (Exception, SystemExit) as error:
        agent = Agent(name, spec, load(_PLAIN), command, environ)
        agent.obstacle = broken(spec.adapter, error)
        return agent
