"""What `setup` puts into Qwen Code: /child, the hooks that take checkpoints, and the MCP server."""

import json
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from forkmux.agents import Part, parts
from forkmux.agents.base import HookCall
from forkmux.agents.kit import mcp_servers, turn_hooks
from forkmux.model.edits import Feature, JsonItem, OwnFile
from forkmux_qwen import arguments

# The hook stops this prompt. The model sees it only where hooks are off.
_COMMAND = """\
---
description: "Fork this conversation into a tmux pane: /child [OPTIONS] [PROMPT]"
---
Tell the user that /child needs hooks to be on. Do not act on: {{args}}
"""
# UserPromptSubmit also runs after each tool call, with an empty prompt.
_UNLESS_NO_PROMPT = """c=$(cat); case $c in *'"prompt":""'*) ;; *) printf %s "$c" | "$@";; esac"""


class Integration(Part, parts.Integration):
    def features(self, hook: Sequence[str]) -> list[Feature]:
        # Exit code 2 would block the command with no reason, as when forkmux is gone.
        run = {"type": "command", "command": f"{shlex.join(hook)} || exit 1"}
        edits = (
            OwnFile(self.home / "commands/child.md", _COMMAND),
            self._hook("UserPromptExpansion", {"matcher": "^child$", "hooks": [run]}),
        )
        restart = "Restart Qwen Code. It reports /child as blocked, since no model is called."
        return [Feature("/child in Qwen Code", edits, afterwards=restart)]

    def read_hook(self, payload: Mapping[str, Any]) -> HookCall | None:
        if payload.get("command_name") != "child":
            return None
        mode = str(payload.get("permission_mode")).replace("_", "-")
        exact = arguments.in_mode(mode) if mode in arguments.LEVELS else None
        return HookCall(payload.get("command_args", ""), payload.get("session_id"), exact)

    def hook_reply(self, message: str) -> str:
        return json.dumps({"decision": "block", "reason": message})

    def checkpoints(self, hook: Sequence[str]) -> Feature:
        start = ["sh", "-c", _UNLESS_NO_PROMPT, "sh", *hook]
        edits = (
            self._hook("UserPromptSubmit", turn_hooks.handler(start, "start", "prompt_id")),
            self._hook("Stop", turn_hooks.handler(hook, "end", "prompt_id")),
        )
        restart = "Qwen Code takes checkpoints from its next start."
        return Feature(turn_hooks.purpose("Qwen Code"), edits, afterwards=restart)

    def mcp_server(self, command: Sequence[str]) -> Feature:
        entry = mcp_servers.program(mcp_servers.with_timeout(command))  # it waits ten minutes
        return mcp_servers.feature("Qwen Code", self.home / "settings.json", "mcpServers", entry)

    def _hook(self, event: str, entry: object) -> JsonItem:
        return JsonItem(self.home / "settings.json", ("hooks", event), entry)
