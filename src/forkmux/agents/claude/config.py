"""What Claude Code's settings files and variables say about its endpoint and its model."""

from collections.abc import Mapping
from pathlib import Path

from forkmux.agents.claude import CLOUD_SWITCHES, rules
from forkmux.agents.kit import records
from forkmux.model.settings import Settings

_WINDOWS = ("CLAUDE_CODE_MAX_CONTEXT_TOKENS", "CLAUDE_CODE_AUTO_COMPACT_WINDOW")


def chooses_endpoint(path: Path) -> bool:
    variables = records.load(path).get("env") or {}
    return any(variables.get(name) for name in ("ANTHROPIC_BASE_URL", *CLOUD_SWITCHES))


def context_window(
    home: Path, environ: Mapping[str, str], settings: Settings, cwd: str
) -> int | None:
    project = Path(cwd, ".claude")
    paths = (home / "settings.json", project / "settings.json", project / "settings.local.json")
    variables, compacts_at = dict(environ), None
    for layer in (*map(records.load, paths), rules.settings_file(settings)):
        variables |= layer.get("env") or {}
        compacts_at = layer.get("autoCompactWindow", compacts_at)
    named = [str(value) for value in (*map(variables.get, _WINDOWS), compacts_at)]
    return min((int(value) for value in named if value.isdecimal() and int(value)), default=None)
