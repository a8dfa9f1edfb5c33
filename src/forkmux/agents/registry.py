"""The kinds of agent: those that are built in, and those that other packages register."""

import json
import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from forkmux.agents import Agent, AgentSpec, claude, codex, gemini, kimi, opencode, pi, practice
from forkmux.agents.agent import PARTS
from forkmux.agents.kit import records
from forkmux.agents.spec import load
from forkmux.model import Environ, ForkmuxError, NamedTuple
from forkmux.system import files, paths

GROUP = "forkmux.agents"  # of entry points
# With a family's name in capitals, the variable that says how to start it if its name will not do.
# It is only ever in `Agent.environ`, and is recorded with the account, which a wrapper may choose.
COMMAND = "FORKMUX_COMMAND_"
# What a wrapper gave a running agent. It may hold a key, so it is not recorded.
SEEN = COMMAND + "SEEN"
_PLAIN = "forkmux.agents.plain:ADAPTER"
BUILT_IN = (claude.SPEC, codex.SPEC, gemini.SPEC, opencode.SPEC, kimi.SPEC, pi.SPEC, practice.SPEC)
# Known as parents, though nothing can be read from them.
_RECOGNISED = (
    AgentSpec("cursor-agent", "Cursor Agent", ("cursor-agent",), packages=("/cursor-agent/",)),
    AgentSpec("aider", "Aider", ("aider",)),
    AgentSpec("copilot", "Copilot CLI", ("copilot",), packages=("/@github/copilot/",)),
    AgentSpec("amp", "Amp", ("amp",), packages=("/@sourcegraph/amp/",)),
    AgentSpec("goose", "Goose", ("goose",)),
)


class Plugins(NamedTuple):
    specs: list[AgentSpec]
    problems: list[ForkmuxError]  # one for each plugin that was left out


@cache
def plugins() -> Plugins:
    found = Plugins([], [])
    for reference in dict.fromkeys(_entry_points()):
        try:
            found.specs.append(_checked(load(reference), [*BUILT_IN, *found.specs]))
        except (Exception, SystemExit) as error:
            found.problems.append(broken(reference, error))
    return found


def broken(reference: str, error: BaseException) -> ForkmuxError:
    cause = f"The agent plugin {reference} cannot be used ({type(error).__name__}: {error})."
    return ForkmuxError(cause, "Update or uninstall the package that provides it.")


def _checked(spec: object, others: Sequence[AgentSpec]) -> AgentSpec:
    if not isinstance(spec, AgentSpec):
        raise TypeError(f"it is a {type(spec).__name__}, not an AgentSpec")
    if not re.fullmatch(r"[a-z][a-z0-9_-]*", spec.name):
        raise ValueError(f"{spec.name!r} is not a name in lower case")
    if not isinstance(spec.adapter, str):
        raise TypeError('its adapter is not given as "module:NAME"')
    # A string in place of a tuple would match by its letters, and so claim every process.
    for field in ("programs", "packages", *(f for f in spec._fields if f.endswith("_variables"))):
        words = getattr(spec, field)
        if not isinstance(words, tuple) or not all(isinstance(w, str) and w for w in words):
            raise TypeError(f"its {field} are not a tuple of strings")
    for other in others:
        if shared := {spec.name, *spec.programs} & {other.name, *other.programs}:
            raise ValueError(f"the name {min(shared)} belongs to {other.title}")
    return spec


def _entry_points() -> Iterator[str]:
    """Reading the packages' metadata would slow every command, so what it holds is cached.

    Installing, updating or removing a package changes the time of the folder that holds it.
    """
    file = paths.state_location() / "plugins.json"
    cached, folders = records.load(file), {}
    for folder in filter(os.path.isdir, sys.path):
        modified = os.stat(folder).st_mtime_ns
        match cached.get(folder):
            case [time, list(references)] if time == modified:
                pass
            case _:
                references = _registered_in(folder)
        folders[folder] = [modified, references]
        yield from map(str, references)
    # Our background processes have a shorter path, and must not evict the rest.
    if cached | folders != cached and file.parent.is_dir():
        kept = {folder: entry for folder, entry in cached.items() if os.path.isdir(folder)}
        with suppress(OSError):  # an agent's sandbox makes the state folder read-only
            files.write(file, json.dumps(kept | folders))


def _registered_in(folder: str) -> list[str]:
    references = []
    for path in sorted(Path(folder).glob("*-info/entry_points.txt")):
        # Another package's damaged metadata is no reason to stop.
        with suppress(OSError, TypeError, ValueError):
            if GROUP.encode() in path.read_bytes():
                from importlib.metadata import Distribution

                points = Distribution.at(path.parent).entry_points.select(group=GROUP)
                references += [point.value for point in points]
    return references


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
    try:
        agent = Agent(name, spec, load(spec.adapter), command, environ)
        for part in PARTS:
            if getattr(agent.adapter, part):
                getattr(agent, part)
    except (Exception, SystemExit) as error:
        agent = Agent(name, spec, load(_PLAIN), command, environ)
        agent.obstacle = broken(spec.adapter, error)
    return agent
