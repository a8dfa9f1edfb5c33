"""What `setup` installs for Codex."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from forkmux.agents import Part, base, parts
from forkmux.agents.codex.screen import TITLE_ITEMS
from forkmux.agents.kit import mcp_servers, turn_hooks
from forkmux.model.edits import Feature, JsonItem, OwnFile, TomlKey
from forkmux.system import programs

_REVIEW = 'The next Codex to start says "Hooks need review". Trust the forkmux hooks.'
_INTERRUPT_SECONDS = 3  # the most that Codex allows
# By default a first request waits one second for a server, which is less than ours takes to start.
# A fork's tools would then differ from its parent's, and it would miss the prompt cache.
_MCP_START_MS = 10_000
_SKILL = """\
---
name: child
description: Open a fork of this conversation in a tmux pane. Use only when the user writes $child.
---

Run this command once. In place of TASK put the user's words after `$child`, in single quotes, or
nothing if there are none:

    {command} TASK

It needs tmux, so run it outside the sandbox. Then say in one line what it printed. Do not do the
task yourself: the fork does it.
"""


class Integration(Part, parts.Integration):
    def features(self, hook: Sequence[str]) -> list[Feature]:
        # After `--` all is prompt, so a rule for this much cannot be stretched to `--cmd`.
        child = programs.own("forkmux", "child", "--")
        rules = "".join(
            f'prefix_rule(pattern={json.dumps(pattern, ensure_ascii=False)}, decision="allow")\n'
            for pattern in (child, ["child", "--"])
        )
        skill = _SKILL.format(command=shlex.join(child))
        call = {"hooks": [{"type": "command", "command": shlex.join(hook)}]}
        return [
            Feature(
                "finding the conversation in each Codex pane, by its title",
                (TomlKey(self.home / "config.toml", ("tui", "terminal_title"), list(TITLE_ITEMS)),),
            ),
            Feature(
                "$child in Codex",
                (OwnFile(self.home / "skills/child/SKILL.md", skill),),
                afterwards="In Codex, `!child PROMPT` forks at once, with no model call.",
            ),
            Feature(
                "$child in Codex with no model call and no approval",
                (
                    JsonItem(self.home / "hooks.json", ("hooks", "UserPromptSubmit"), call),
                    OwnFile(self.home / "rules/forkmux.rules", rules),
                ),
                widens="Codex may run `child -- PROMPT`, and a hook on each prompt, outside its "
                "sandbox without asking.",
                afterwards=_REVIEW,
            ),
        ]

    def checkpoints(self, hook: Sequence[str]) -> Feature:
        handlers = {
            "UserPromptSubmit": turn_hooks.handler(hook, "start", "turn_id"),
            "Stop": turn_hooks.handler(hook, "end", "turn_id"),
            "Interrupt": turn_hooks.handler(hook, "end", "turn_id", timeout=_INTERRUPT_SECONDS),
        }
        path = self.home / "hooks.json"
        edits = tuple(JsonItem(path, ("hooks", event), one) for event, one in handlers.items())
        return Feature(turn_hooks.purpose("Codex"), edits, afterwards=_REVIEW)

    def mcp_server(self, command: Sequence[str]) -> Feature:
        entry = mcp_servers.program(mcp_servers.with_timeout(command))
        entry["tool_timeout_sec"] = mcp_servers.TIMEOUT
        path = self.home.absolute() / "config.toml"
        feature = mcp_servers.feature("Codex", path, "mcp_servers", entry)
        grace = TomlKey(path, ("mcp_optional_startup_grace_ms",), _MCP_START_MS)
        return feature._replace(edits=(*feature.edits, grace))

    def read_hook(self, payload: Mapping[str, Any]) -> base.HookCall | None:
        asked = re.fullmatch(r"(?s)\$child(?:\s+(.*))?", str(payload.get("prompt", "")))
        return base.HookCall(asked[1] or "", payload.get("session_id")) if asked else None

    def hook_reply(self, message: str) -> str:
        return json.dumps({"decision": "block", "reason": message})
