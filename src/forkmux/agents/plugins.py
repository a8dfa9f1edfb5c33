"""Finding the agents that other packages register, and leaving out those that cannot be used."""

import json
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from forkmux.agents import AgentSpec
from forkmux.agents.kit import records
from forkmux.agents.spec import load
from forkmux.model import ForkmuxError, NamedTuple
from forkmux.system import files, paths

GROUP = "forkmux.agents"  # of entry points


class Plugins(NamedTuple):
    specs: list[AgentSpec]
    problems: list[ForkmuxError]  # one for each plugin that was left out


def installed(built_in: Sequence[AgentSpec]) -> Plugins:
    found = Plugins([], [])
    for reference in dict.fromkeys(_entry_points()):
        try:
            found.specs.append(_checked(load(reference), [*built_in, *found.specs]))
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
