"""Registering forkmux's MCP server with an agent."""

from collections.abc import Sequence
from pathlib import Path

from forkmux.model.edits import Feature, JsonEntry, TomlEntry
from forkmux.model.verbs import MCP_SERVER

# Seconds for a call. A wait that is this long costs few model calls, and keeps the prompt cache.
TIMEOUT = 300


def with_timeout(server: Sequence[str], seconds: int = TIMEOUT) -> list[str]:
    """The command for an agent that is set to wait this long, or does so by itself."""
    return [*server, "--timeout", str(seconds)]


def program(argv: Sequence[str]) -> dict[str, object]:
    return {"command": argv[0], "args": list(argv[1:])}


def feature(title: str, path: Path, key: str, entry: dict[str, object]) -> Feature:
    """`key` holds the servers by name, in a JSON or a TOML file."""
    kind = TomlEntry if path.suffix == ".toml" else JsonEntry
    edit = kind(path.absolute(), (key, MCP_SERVER), entry)
    restart = "Each agent gets forkmux's tools at its next start."
    return Feature(f"forkmux's tools in {title}, through MCP", (edit,), afterwards=restart)
