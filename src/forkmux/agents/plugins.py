"""Finding the agents that other packages register, and leaving out those that cannot be used."""

import io
import json
import os
import re
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import Any

from forkmux.agents import AgentSpec
from forkmux.agents.kit import records
from forkmux.agents.spec import load
from forkmux.model import ForkmuxError, NamedTuple
from forkmux.system import files, paths

GROUP = "forkmux.agents"  # of entry points
# The versions of the kit that this forkmux has. The last goes up when the kit gains something that
# a plugin may come to need, and the first only if something has to be taken away.
KITS = range(1, 2)
# A keyword in the package's metadata, which can be read even if its code cannot be imported.
_KIT_KEYWORD = r"\bforkmux-kit-(\d+)\b"

printed_on_import: dict[str, str] = {}  # by "module:NAME"


class Plugins(NamedTuple):
    specs: list[AgentSpec]
    problems: list[ForkmuxError]  # one for each plugin that was left out


def installed(built_in: Sequence[AgentSpec]) -> Plugins:
    found = Plugins([], [])
    for reference, (package, kit) in _entry_points().items():
        if kit not in KITS:
            found.problems.append(_for_other_kit(package, kit))
            continue
        try:
            found.specs.append(_checked(load_quietly(reference), [*built_in, *found.specs]))
        except (Exception, SystemExit) as error:
            found.problems.append(broken(reference, error))
    return found


def load_quietly(reference: str) -> Any:
    """What a plugin prints would end up in a command's JSON, or in a hook's answer."""
    if reference.partition(":")[0] in sys.modules:
        return load(reference)
    with redirect_stdout(io.StringIO()) as output:
        loaded = load(reference)
    if output.getvalue():
        printed_on_import[reference] = output.getvalue()
    return loaded


def broken(reference: str, error: BaseException) -> ForkmuxError:
    cause = f"The agent plugin {reference} cannot be used ({type(error).__name__}: {error})."
    return ForkmuxError(cause, "Update or uninstall the package that provides it.")


def _for_other_kit(package: str, kit: int) -> ForkmuxError:
    start = f"The agent plugin {package} was built for version {kit} of the adapter kit"
    if kit > KITS[-1]:
        cause = f"{start}, and the newest that this forkmux has is {KITS[-1]}."
        return ForkmuxError(cause, "Run `forkmux update`.")
    cause = f"{start}, and the oldest that this forkmux has is {KITS[0]}."
    return ForkmuxError(cause, f"Update {package}, or uninstall it.")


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


def _entry_points() -> dict[str, Any]:
    """The package and the kit's version for each "module:NAME".

    Reading the packages' metadata would slow every command, so what it holds is cached.
    Installing, updating or removing a package changes the time of the folder that holds it.
    """
    file = paths.state_location() / "plugins.json"
    cached, folders = records.load(file), {}
    found: dict[str, Any] = {}
    for folder in filter(os.path.isdir, sys.path):
        modified = os.stat(folder).st_mtime_ns
        match cached.get(folder):
            case [time, dict(points)] if time == modified and all(map(_is_whole, points.values())):
                pass
            case _:
                points = _registered_in(folder)
        folders[folder] = [modified, points]
        found |= {reference: point for reference, point in points.items() if reference not in found}
    # Our background processes have a shorter path, and must not evict the rest.
    if cached | folders != cached and file.parent.is_dir():
        kept = {folder: entry for folder, entry in cached.items() if os.path.isdir(folder)}
        with suppress(OSError):  # an agent's sandbox makes the state folder read-only
            files.write(file, json.dumps(kept | folders))
    return found


def _is_whole(point: object) -> bool:
    return isinstance(point, list) and [type(value) for value in point] == [str, int]


def _registered_in(folder: str) -> dict[str, Any]:
    found = {}
    for path in sorted(Path(folder).glob("*-info/entry_points.txt")):
        # Another package's damaged metadata is no reason to stop.
        with suppress(OSError, TypeError, ValueError):
            if GROUP.encode() in path.read_bytes():
                from importlib.metadata import Distribution

                package = Distribution.at(path.parent)
                has_metadata = package.read_text("METADATA") or package.read_text("PKG-INFO")
                metadata = package.metadata.json if has_metadata else {}
                name = str(metadata.get("name") or path.parent.stem)
                stated = re.search(_KIT_KEYWORD, str(metadata.get("keywords")))
                for point in package.entry_points.select(group=GROUP):
                    found[point.value] = [name, int(stated[1]) if stated else 1]
    return found
