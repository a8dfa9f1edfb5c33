"""Claude Code against the scripted model, which speaks the Anthropic Messages API to it."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from forkmux.agents.claude import words
from forkmux.agents.kit import records
from forkmux.system import files
from forkmux.testing import scripted_counts
from forkmux.testing.api_rules import anthropic, common
from forkmux.testing.scripted import PAUSE, Event, Reply, Request, Response, Said, ScriptedSetup

_INJECTED = r"\s*<(system-reminder|local-command-\w+|command-name|command-message)>"
_SUMMARY = "This session is being continued from a previous conversation"


class Setup(ScriptedSetup):
    api = anthropic.API
    ready = r"─\n❯\xa0"

    def configure(self, home: Path, url: str) -> dict[str, str]:
        settings = {
            "env": {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_AUTH_TOKEN": "scripted"},
            "permissions": {"defaultMode": "default", "disableAutoMode": "disable"},
            "awaySummaryEnabled": False,  # a recap looks like any other request
            "skipDangerousModePermissionPrompt": True,
        }
        files.write(home / ".claude/settings.json", json.dumps(settings, indent=2) + "\n")
        files.write(home / ".claude.json", json.dumps({"hasCompletedOnboarding": True}))
        return {
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "IS_SANDBOX": "1",  # or else root is refused the bypass mode
        }

    def trust(self, home: Path, folder: Path) -> None:
        config = records.load(home / ".claude.json")
        project = config.setdefault("projects", {}).setdefault(str(folder.resolve()), {})
        project["hasTrustDialogAccepted"] = True
        files.write(home / ".claude.json", json.dumps(config))

    def read(self, path: str, body: Mapping[str, Any]) -> Request | Response:
        if "count_tokens" in path:
            return Response.json({"input_tokens": 10})
        if "messages" not in body:
            return Response.json({}, 404)
        messages = tuple(said for message in body["messages"] for said in _said(message))
        request = Request(body.get("model"), messages, bool(body.get("tools")), body=body)
        # The only call without tools that the user asks for is one of `claude -p`.
        if not request.has_tools and "cc_entrypoint=sdk" not in json.dumps(body.get("system")):
            return self.write(request, Reply(say='{"title": "Scripted"}'))
        return request

    def is_own_fault(self, breaches: Sequence[common.Breach], body: Mapping[str, Any]) -> bool:
        """It keeps thinking behind a compaction's summary, and when it has fewer tools.

        It has fewer in the check of a goal, and when it is resumed with a tool denied. Once the
        request is refused, it takes the thinking out and tries again.
        """
        messages = body["messages"]
        first = next((n for n, said in enumerate(messages) if said["role"] == "assistant"), 0)
        return (
            {breach.rule for breach in breaches} == {"A13"}
            and breaches[0].where == f"messages.{first}"
            and (_SUMMARY in json.dumps(messages[0]) or anthropic.has_fewer_tools(body))
        )

    def shell_arguments(self, command: str) -> dict[str, Any]:
        return {"command": command, "description": "Run the script"}

    def write(self, request: Request, reply: Reply) -> Response:
        content: list[dict[str, Any]] = []
        if (request.body.get("thinking") or {}).get("type") != "disabled":
            signature = anthropic.signature(request.body, reply.thought)
            content.append({"type": "thinking", "thinking": reply.thought, "signature": signature})
        if reply.tool:
            named = {"type": "tool_use", "id": f"toolu_{files.new_id()}", "name": reply.tool}
            content.append(named | {"input": reply.arguments})
        else:
            content.append({"type": "text", "text": reply.say})
        stop = "tool_use" if reply.tool else "end_turn"
        used = scripted_counts.made_up(request, writes_cache=True)
        usage = {
            "input_tokens": used.input,
            "cache_creation_input_tokens": used.cache_write,
            "cache_read_input_tokens": used.cache_read,
            "output_tokens": used.output,
        }
        head = {"id": f"msg_{files.new_id()}", "type": "message", "role": "assistant"}
        # As a stream starts, the output has yet to be counted.
        so_far = usage | {"output_tokens": 1}
        empty: dict[str, Any] = {"content": [], "stop_reason": None, "usage": so_far}
        message = {**head, "model": request.model, **empty}
        if not request.body.get("stream"):
            whole = message | {"content": content, "stop_reason": stop, "usage": usage}
            return Response.json(whole)._replace(usage=used)
        streams = (_streamed(index, block, reply.later) for index, block in enumerate(content))
        return Response.events(
            {"type": "message_start", "message": message},
            *(event for stream in streams for event in stream),
            {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
            {"type": "message_stop"},
        )._replace(usage=used)


def _streamed(index: int, block: dict[str, Any], later: str) -> Iterator[Event]:
    def start(**empty: object) -> Event:
        return {"type": "content_block_start", "index": index, "content_block": block | empty}

    def delta(kind: str, **added: str) -> Event:
        return {"type": "content_block_delta", "index": index, "delta": {"type": kind, **added}}

    if block["type"] == "thinking":
        yield start(thinking="", signature="")
        yield delta("thinking_delta", thinking=block["thinking"])
        yield delta("signature_delta", signature=block["signature"])
    elif block["type"] == "tool_use":
        yield start(input={})
        yield delta("input_json_delta", partial_json=json.dumps(block["input"]))
    else:
        yield start(text="")
        yield delta("text_delta", text=block["text"])
        if later:
            yield PAUSE
            yield delta("text_delta", text=later)
    yield {"type": "content_block_stop", "index": index}


def _said(message: Mapping[str, Any]) -> Iterator[Said]:
    for block in anthropic.blocks(message.get("content")):
        if block["type"] == "text":
            injected = re.match(_INJECTED, block["text"])
            role = "system" if injected else message["role"]
            yield Said(role, words.without_paste_tags(block["text"]))
        elif block["type"] == "tool_result":
            parts = anthropic.blocks(block.get("content"))
            yield Said("tool", "\n".join(part.get("text", "") for part in parts))
