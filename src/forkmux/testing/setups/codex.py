"""Codex against the scripted model, which speaks the Responses API to it."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from forkmux.agents.codex.backend import ask_server
from forkmux.model import Environ
from forkmux.model.turns import Usage
from forkmux.system.files import new_id
from forkmux.testing import scripted_counts
from forkmux.testing.api_rules import responses
from forkmux.testing.scripted import PAUSE, Event, Reply, Request, Response, Said, ScriptedSetup

MODEL = "scripted-model"
_CONFIG = """\
model = "{model}"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false

[features]
apps = false
daemon_updates = false
plugins = false

# A throwaway home lies in the temporary folder, which the sandbox would leave writable.
[sandbox_workspace_write]
exclude_slash_tmp = true
exclude_tmpdir_env_var = true

[model_providers.scripted]
name = "scripted"
base_url = "{url}"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""
# Codex gives the model these in the user's role.
_INJECTED = (
    "<codex_internal_context",
    "<environment_context>",
    "<skill>",
    "<turn_aborted>",
    "<user_shell_command>",
    "# AGENTS.md",
)


class Setup(ScriptedSetup):
    api = responses.API
    # The shared daemon's first start copies 400 MB.
    arguments = ("--no-daemon",)
    ready = r"(?s)› .*\n *\S+ (default|minimal|low|medium|high|xhigh) · "
    settle = 0.2
    shell_tool = "exec_command"

    def configure(self, home: Path, url: str) -> dict[str, str]:
        (home / ".codex").mkdir(parents=True, exist_ok=True)
        (home / ".codex/config.toml").write_text(_CONFIG.format(model=MODEL, url=url))
        return {}

    def trust(self, home: Path, folder: Path) -> None:
        path = home / ".codex/config.toml"
        table = f"[projects.{json.dumps(os.path.realpath(folder), ensure_ascii=False)}]"
        if table not in (config := path.read_text()):
            path.write_text(f'{config}\n{table}\ntrust_level = "trusted"\n')

    def trust_hooks(self, home: Path, environ: Environ) -> None:
        path = home / ".codex/config.toml"
        (listed,) = ask_server(["codex"], environ, ("hooks/list", {}))
        config = path.read_text()
        for hook in listed["data"][0]["hooks"]:
            if (table := f"[hooks.state.{json.dumps(hook['key'])}]") not in config:
                config += f'\n{table}\ntrusted_hash = "{hook["currentHash"]}"\n'
        path.write_text(config)

    def read(self, path: str, body: Mapping[str, Any]) -> Request | Response:
        if schema := body.get("text", {}).get("format", {}).get("schema"):
            title = json.dumps(dict.fromkeys(schema["properties"], "Untitled"))
            return _response(Usage(None, 100, 10), _done(_message(f"msg_{new_id()}", title)))
        given = body["input"]
        items = [{"role": "user", "content": given}] if isinstance(given, str) else given
        messages = tuple(said for item in items for said in _said(item))
        has_shell = any(tool.get("name") == self.shell_tool for tool in body.get("tools", ()))
        return Request(body.get("model"), messages, has_tools=has_shell)

    def shell_arguments(self, command: str) -> dict[str, Any]:
        arguments = {"cmd": command, "yield_time_ms": 30_000}
        # Codex asks the user only when the model asks to leave the sandbox.
        if command.startswith("touch ") or command.endswith("# outside"):
            arguments |= {"sandbox_permissions": "require_escalated", "justification": "May I?"}
        return arguments

    def write(self, request: Request, reply: Reply) -> Response:
        reasoning = responses.reasoning(request.posted, reply.thought)
        used = scripted_counts.made_up(request, writes_cache=True)
        if reply.tool:
            namespace, _, tool = reply.tool.rpartition(".")
            item = {
                "type": "function_call",
                "id": responses.id_after(reasoning, "function_call"),
                "call_id": f"call_{new_id()}",
                "name": tool,
                "arguments": json.dumps(reply.arguments),
            }
            if namespace:
                item["namespace"] = namespace
            return _response(used, _done(reasoning), _done(item))
        name, text = responses.id_after(reasoning, "message"), reply.say or ""
        events = [_done(reasoning)]
        if reply.later:
            events.append({"type": "response.output_item.added", "item": _message(name, "")})
            events += [{"type": "response.output_text.delta", "delta": text}, PAUSE]
            events.append({"type": "response.output_text.delta", "delta": reply.later})
        return _response(used, *events, _done(_message(name, text + reply.later)))


def _said(item: Mapping[str, Any]) -> Iterator[Said]:
    if item.get("type") == "function_call_output":
        yield Said("tool", str(item.get("output")))
    elif "role" in item and "content" in item:  # for newer models, the tools are an item too
        content = item["content"]
        parts = [{"text": content}] if isinstance(content, str) else content
        for text in (part["text"] for part in parts if "text" in part):
            is_injected = item["role"] == "developer" or text.startswith(_INJECTED)
            yield Said("system" if is_injected else item["role"], text)


def _message(name: str, text: str) -> dict[str, object]:
    content = [{"type": "output_text", "text": text}]
    return {"type": "message", "id": name, "role": "assistant", "content": content}


def _done(item: Mapping[str, object]) -> Event:
    return {"type": "response.output_item.done", "item": item}


def _response(used: Usage, *events: Event) -> Response:
    response = {"id": f"resp_{new_id()}"}
    cache = {"cached_tokens": used.cache_read, "cache_write_tokens": used.cache_write}
    usage = {
        "input_tokens": used.total - used.output,
        "input_tokens_details": cache,
        "output_tokens": used.output,
        "output_tokens_details": {"reasoning_tokens": scripted_counts.REASONING},
        "total_tokens": used.total,
    }
    return Response.events(
        {"type": "response.created", "response": response},
        *events,
        {"type": "response.completed", "response": {**response, "usage": usage}},
    )._replace(usage=used)
