"""What `setup` installs for Copilot CLI. /child is a skill, which a hook answers."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from forkmux.agents import Part, base, parts
from forkmux.agents.kit import mcp_servers, turn_hooks
from forkmux.agents.kit.records import Record, string
from forkmux.model.edits import Feature, OwnFile

_LONGEST_CALL = 180  # seconds, after which it gives up on an MCP call
_REQUEST = "forkmux's hook did not open a child. Do not start on this task:"
_SKILL = f"""\
---
name: child
description: Fork this conversation into a pane beside it
disable-model-invocation: true
---
{_REQUEST} $ARGUMENTS
"""
# A prompt that only mentions /child loads the skill too, and then its own words come last.
_TYPED = rf'(?s)The user [^\n]*\s*<skill-context name="child">.*?{_REQUEST}(.*)</skill-context>\s*'


class Integration(Part, parts.Integration):
    def features(self, hook: Sequence[str]) -> list[Feature]:
        run = {"type": "command", "command": f"{shlex.join(hook)} || true", "timeoutSec": 300}
        skill = OwnFile(self.home / "skills/child/SKILL.md", _SKILL)
        edits = (skill, self._hook_file("forkmux", {"UserPromptSubmit": [run]}))
        restart = "Copilot CLI has /child from its next start."
        return [Feature("/child in Copilot CLI", edits, afterwards=restart)]

    def checkpoints(self, hook: Sequence[str]) -> Feature:
        hooks = {
            event: turn_hooks.handler(hook, moment)["hooks"]
            for event, moment in (("UserPromptSubmit", "start"), ("Stop", "end"))
        }
        edit = self._hook_file("forkmux-checkpoints", hooks)
        return Feature(turn_hooks.purpose("Copilot CLI"), (edit,))

    def mcp_server(self, command: Sequence[str]) -> Feature:
        program = mcp_servers.program(mcp_servers.with_timeout(command, _LONGEST_CALL))
        entry = {"type": "local", **program, "tools": ["*"]}
        path = self.home / "mcp-config.json"
        return mcp_servers.feature("Copilot CLI", path, "mcpServers", entry)

    def read_hook(self, payload: Mapping[str, Any]) -> base.HookCall | None:
        typed = re.fullmatch(_TYPED, string(payload.get("prompt")))
        if not typed or payload.get("agent_id"):  # a model writes a subagent's prompt
            return None
        return base.HookCall(typed[1].strip(), payload.get("session_id"))

    def hook_reply(self, message: str) -> str:
        return json.dumps({"decision": "block", "reason": message})

    def _hook_file(self, name: str, hooks: Record) -> OwnFile:
        """With events named in capitals, a hook gets its JSON in the form that others use."""
        content = json.dumps({"version": 1, "hooks": hooks}, indent=2) + "\n"
        return OwnFile(self.home / f"hooks/{name}.json", content)
