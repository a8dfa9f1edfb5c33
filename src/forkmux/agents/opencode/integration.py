"""What `setup` installs for OpenCode."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from forkmux.agents import Part, parts
from forkmux.agents.base import HookCall
from forkmux.agents.kit import mcp_servers, records, turn_hooks
from forkmux.agents.opencode.bridge import PLUGIN
from forkmux.model.edits import Feature, JsonItem, OwnFile

_RESTART = "Restart any OpenCode that is running."
_NOT_YET = (
    "OpenCode gets no checkpoints yet, since a plugin would have it wait for npm at each start. "
    "Start it once with a network, and run `forkmux setup` again."
)
# With any of these, it does not read Claude Code's skills.
_OWN_SKILLS_ONLY = (
    "OPENCODE_DISABLE_CLAUDE_CODE",
    "OPENCODE_DISABLE_CLAUDE_CODE_SKILLS",
    "OPENCODE_DISABLE_EXTERNAL_SKILLS",
)


class Integration(Part, parts.Integration):
    def features(self, hook: Sequence[str]) -> list[Feature]:
        path = self.home.absolute() / "tui.json"
        if os.path.exists(path) and not records.load(path):
            # It has comments, which an edit would lose. OpenCode reads this one as well.
            path = path.with_suffix(".jsonc")
        bridge = JsonItem(path, ("plugin",), (PLUGIN / "bridge.js").as_uri())
        child = [(PLUGIN / "child.js").as_uri(), {"hook": list(hook)}]
        edits = (bridge, JsonItem(path, ("plugin",), child))
        return [Feature("/child in OpenCode, and its exact status", edits, afterwards=_RESTART)]

    def checkpoints(self, hook: Sequence[str]) -> Feature:
        purpose = turn_hooks.purpose("OpenCode")
        # OpenCode fetches its plugin package in the background, and only a plugin waits for that.
        if not (self.home / "node_modules").is_dir():
            return Feature(purpose, (), afterwards=_NOT_YET)
        # A whole copy, since a plugin that imports a file which is gone would be an error.
        code = (PLUGIN / "checkpoints.js").read_text("utf-8").replace("HOOK", json.dumps(hook))
        plugin = OwnFile(self.home.absolute() / "plugins/forkmux-checkpoints.js", code)
        return Feature(purpose, (plugin,), afterwards=_RESTART)

    def mcp_server(self, command: Sequence[str]) -> Feature:
        path = self.home / "opencode.json"
        if not path.exists() and path.with_suffix(".jsonc").exists():
            path = path.with_suffix(".jsonc")
        argv, milliseconds = mcp_servers.with_timeout(command), mcp_servers.TIMEOUT * 1000
        entry = {"type": "local", "command": argv, "timeout": milliseconds}
        return mcp_servers.feature("OpenCode", path, "mcp", entry)

    def other_skill_folders(self) -> list[Path]:
        if any(self.environ.get(name, "0") not in ("", "0", "false") for name in _OWN_SKILLS_ONLY):
            return []
        return [Path.home() / ".claude/skills"]

    def read_hook(self, payload: Mapping[str, Any]) -> HookCall | None:
        text = payload.get("child")
        return HookCall(text, payload.get("session")) if isinstance(text, str) else None
