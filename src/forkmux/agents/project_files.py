"""The files in a project from which each agent takes its rules, hooks and instructions."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from forkmux.model import json_text

_LARGEST = 1_000_000  # bytes of a file that is searched for restrictions
_RESTRICTING = ("deny", "ask", "exclude", "denyRead", "denyWrite")  # the keys of lists


class ProjectFiles(NamedTuple):
    """Globs, from the folder that the agent runs in or from one above it. A folder counts whole."""

    settings: tuple[str, ...]  # those that can forbid something
    others: tuple[str, ...]
    users: tuple[str, ...] = ()  # settings in the home folder


def _inside(folder: str, names: str) -> tuple[str, ...]:
    return tuple(f"{folder}/{name}" for name in names.split())


# Never an agent's whole folder: it may hold the parent's jobs, plans, worktrees or login.
BY_FAMILY = {
    "claude": ProjectFiles(
        settings=_inside(".claude", "settings.json settings.local.json"),
        others=(
            *("CLAUDE.md", "CLAUDE.local.md", ".mcp.json"),
            *_inside(".claude", "CLAUDE.md rules hooks agents commands skills output-styles"),
        ),
        users=(".claude/settings.json",),
    ),
    "codex": ProjectFiles(
        settings=(".codex/rules/*.rules",),
        others=(
            *("AGENTS.md", "AGENTS.override.md", ".agents/skills"),
            *_inside(".codex", "config.toml hooks.json hooks agents skills"),
        ),
        users=(".codex/rules/*.rules",),
    ),
    "gemini": ProjectFiles(
        settings=_inside(".gemini", "settings.json policies/*.toml"),
        others=(
            *("GEMINI.md", ".geminiignore", ".aiexclude"),
            *_inside(".gemini", "GEMINI.md system.md .env hooks agents commands skills sandbox*"),
        ),
        users=_inside(".gemini", "settings.json policies/*.toml"),
    ),
    "opencode": ProjectFiles(
        settings=("opencode.json", "opencode.jsonc", ".opencode/opencode.json*"),
        others=(
            "AGENTS.md",
            *_inside(".opencode", "agent* command* mode* plugin* skill* tool* package.json"),
        ),
        users=(".config/opencode/opencode.json*",),
    ),
    "kimi": ProjectFiles(
        settings=(".kimi-code/local.toml",),
        others=("AGENTS.md", *_inside(".kimi-code", "AGENTS.md mcp.json agents skills")),
    ),
}


def settings_around(spec: str, folder: Path) -> list[Path]:
    """An agent's settings files that count in a folder: the project's, and then the user's."""
    files = BY_FAMILY.get(spec, ProjectFiles((), ()))
    places = [(above, glob) for above in (folder, *folder.parents) for glob in files.settings]
    places += [(Path.home(), glob) for glob in files.users]
    return list(dict.fromkeys(path for place, glob in places for path in place.glob(glob)))


def restrictions(settings: Path) -> list[str]:
    """The rules in a settings file that forbid something, or have the agent ask first."""
    if not settings.is_file() or settings.stat().st_size > _LARGEST:
        return []
    text = settings.read_text("utf-8-sig", errors="replace")
    if ".json" not in settings.name:
        rules = re.split(r"(?m)^\s*(?:\[\[|prefix_rule\()", re.sub(r"(?m)^\s*#.*", "", text))
        restricts = r"""decision\s*=\s*["'](deny|ask|ask_user|forbidden|prompt)["']"""
        return [rule for rule in rules if re.search(restricts, rule)]
    try:
        return list(_restrictions_in(json.loads(json_text.without_comments(text))))
    except ValueError:
        return []  # the agent cannot read it either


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
    text = settings.read_text("utf-8-sig", errors="replace")
    if ".json" not in settings.name:
        return None if any(move(rule) != rule for rule in restrictions(settings)) else move(text)
    try:
        value = json.loads(json_text.without_comments(text))
    except ValueError:
        return None
    return json.dumps(_moved(value, move), indent=2) + "\n"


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
