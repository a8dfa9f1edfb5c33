"""What `setup` installs for Claude Code. A hook answers `/child` in the model's place."""

import json
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from forkmux.agents import Part, base, parts
from forkmux.agents.claude import arguments
from forkmux.agents.kit import mcp_servers, turn_hooks
from forkmux.model.edits import Feature, JsonItem, OwnFile

EVENT = "UserPromptExpansion"  # it fires for slash commands only, and never for a tool call
_MOMENTS = {"UserPromptSubmit": "start", "Stop": "end", "StopFailure": "end"}  # Esc fires none
_LONGEST_CALL = 120  # seconds, after which it moves an MCP call to the background
# Without `name`, the plugin's copy answers only to /forkmux:child.
COMMAND = """\
---
name: child
description: Fork this conversation into a pane beside it
argument-hint: "[options] [task]"
disable-model-invocation: true
---
forkmux's hook should have handled this command, and did not run. Do not start on the text below.
Tell the user that no child was opened, and that `forkmux doctor` shows what to fix.

$ARGUMENTS
"""


class Integration(Part, parts.Integration):
    def features(self, hook: Sequence[str]) -> list[Feature]:
        # The plugin's hook matches "forkmux:child", so only one of the two runs.
        run = {"type": "command", "command": shlex.join(hook)}
        handler = {"matcher": "^child$", "hooks": [run]}
        command = OwnFile(self.home / "commands/child.md", COMMAND)
        hooked = JsonItem(self.home / "settings.json", ("hooks", EVENT), handler)
        return [Feature("/child in Claude Code", (command, hooked))]

    def checkpoints(self, hook: Sequence[str]) -> Feature:
        edits = []
        for event, moment in _MOMENTS.items():
            # A hook runs in whichever folder the shell tool has changed into.
            handler = turn_hooks.handler(hook, moment, "prompt_id", expanded="CLAUDE_PROJECT_DIR")
            edits.append(JsonItem(self.home / "settings.json", ("hooks", event), handler))
        return Feature(turn_hooks.purpose("Claude Code"), tuple(edits))

    def mcp_server(self, command: Sequence[str]) -> Feature:
        folder = self.home if self.environ.get("CLAUDE_CONFIG_DIR") else self.home.parent
        argv = mcp_servers.with_timeout(command, _LONGEST_CALL)
        entry = {"type": "stdio", **mcp_servers.program(argv)}
        return mcp_servers.feature("Claude Code", folder / ".claude.json", "mcpServers", entry)

    def read_hook(self, payload: Mapping[str, Any]) -> base.HookCall | None:
        if payload.get("command_name") not in ("child", "forkmux:child"):
            return None
        mode = payload.get("permission_mode")
        text, session = payload.get("command_args") or "", payload.get("session_id")
        return base.HookCall(text, session, arguments.in_mode(mode) if mode else None)

    def hook_reply(self, message: str) -> str:
        # `"continue": false` reads better on screen, but its reason goes into the history.
        return json.dumps({"decision": "block", "reason": message})
