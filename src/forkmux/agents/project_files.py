"""The files in a project from which each agent takes its rules, hooks and instructions."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from forkmux.agents import AgentSpec
from forkmux.model.formats import json_text
from forkmux.system import files

_RESTRICTING = ("deny", "ask", "exclude", "denyRead", "denyWrite")  # the keys of lists


def settings_around(spec: AgentSpec, folder: Path) -> list[Path]:
    """An agent's settings files that count in a folder: the project's, and then the user's."""
    files = spec.project_files
    places = [(above, glob) for above in (folder, *folder.parents) for glob in files.settings]
    places += [(Path.home(), glob) for glob in files.users]
    return list(dict.fromkeys(path for place, glob in places for path in place.glob(glob)))


def users_restrictions(spec: AgentSpec) -> set[str]:
    """Those that hold in every project. Each is a digest, as a rule may quote a key."""
    found = (path for glob in spec.project_files.users for path in Path.home().glob(glob))
    rules = (" ".join(rule.split()) for path in found for rule in restrictions(path))
    return {files.sha256(rule.encode(errors="replace")) for rule in rules}


def restrictions(settings: Path) -> list[str]:
    """The rules in a settings file that forbid something, or have the agent ask first."""
    if not settings.is_file():
        return []
    text = _text(settings)
    if ".json" not in settings.name:
        rules = re.split(r"(?m)^[ \t]*(?:\[\[|prefix_rule\()", re.sub(r"(?m)^[ \t]*#.*", "", text))
        restricts = r"""decision\s*=\s*["'](deny|ask|ask_user|forbidden|prompt)["']"""
        return [rule for rule in rules if re.search(restricts, rule)]
    try:
        return list(_restrictions_in(json.loads(json_text.without_comments(text))))
    except (ValueError, RecursionError):
        return []  # the agent cannot read it either


def _text(settings: Path) -> str:
    return files.read(settings).decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


def _restrictions_in(value: object) -> Iterator[str]:
    for key, item in value.items() if isinstance(value, dict) else ():
        if item in ("deny", "ask"):
            yield key
        elif key in _RESTRICTING and isinstance(item, list):
            yield from map(str, item)
        else:
            yield from _restrictions_in(item)


def with_paths_moved(settings: Path, move: Callable[[str], str]) -> str | None:
    """Its text with each path moved, and each restriction on both the old place and the new.

    None if that cannot be done.
    """
    text = _text(settings)
    if ".json" not in settings.name:
        return None if any(move(rule) != rule for rule in restrictions(settings)) else move(text)
    try:
        value = json.loads(json_text.without_comments(text))
        return json.dumps(_moved(value, move), indent=2) + "\n"
    except (ValueError, RecursionError):
        return None


def _moved(value: object, move: Callable[[str], str]) -> object:
    if isinstance(value, list):
        return [_moved(item, move) for item in value]
    if not isinstance(value, dict):
        return move(value) if isinstance(value, str) else value
    result: dict[str, object] = {}
    for key, item in value.items():
        if item in ("deny", "ask"):
            result[key] = item
        if key in _RESTRICTING and isinstance(item, list):
            result[key] = item + [new for old in item if (new := _moved(old, move)) != old]
        else:
            result[move(key)] = _moved(item, move)
    return result
