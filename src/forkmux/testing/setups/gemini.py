"""Gemini CLI against the scripted model."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from forkmux.agents.gemini.words import NOTE
from forkmux.agents.kit import records
from forkmux.model.turns import Usage
from forkmux.system import files
from forkmux.testing import scripted_counts
from forkmux.testing.api_rules import gemini
from forkmux.testing.api_rules.common import tokens
from forkmux.testing.scripted import PAUSE, Reply, Request, Response, Said, ScriptedSetup

_SETTINGS = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    # On its own pseudo-terminal, the output of a quick command now and then comes back empty.
    "tools": {"shell": {"enableInteractiveShell": False}},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
}
# One answer that suits each side request for JSON: which model to route to, and who speaks next.
_VERDICT = {
    "reasoning": "scripted",
    "model_choice": "flash",
    "complexity_reasoning": "scripted",
    "complexity_score": 1,
    "next_speaker": "user",
}
_INJECTED = ("<session_context>", "<hook_context>", NOTE)


class Setup(ScriptedSetup):
    api = gemini.API
    ready = r"Type your message"
    settle = 0.3
    shell_tool = "run_shell_command"

    def configure(self, home: Path, url: str) -> dict[str, str]:
        files.write(home / ".gemini/settings.json", json.dumps(_SETTINGS))
        return {"GEMINI_API_KEY": "scripted", "GOOGLE_GEMINI_BASE_URL": url}

    def trust(self, home: Path, folder: Path) -> None:
        path = home / ".gemini/trustedFolders.json"
        files.write(path, json.dumps(records.load(path) | {str(folder): "TRUST_FOLDER"}))

    def read(self, path: str, body: Mapping[str, Any]) -> Request | Response:
        if ":countTokens" in path:
            return Response.json({"totalTokens": tokens(body)})
        if not (model := re.search(r"models/(.+):streamGenerateContent", path)):
            wants_json = "json" in body.get("generationConfig", {}).get("responseMimeType", "")
            summary = "<state_snapshot>scripted</state_snapshot>"
            text = json.dumps(_VERDICT) if wants_json else summary
            return Response.json(_answer({"text": text}, Usage(None, 1, 5)))
        parts = ((c.get("role", "user"), p) for c in body["contents"] for p in c.get("parts", ()))
        messages = [said for role, part in parts if (said := _said(role, part))]
        has_tools = any(tool.get("functionDeclarations") for tool in body.get("tools", ()))
        return Request(model[1], tuple(messages), has_tools)

    def write(self, request: Request, reply: Reply) -> Response:
        part: dict[str, Any] = {"thoughtSignature": gemini.signature(request.posted)}
        if reply.tool:
            part["functionCall"] = {"name": reply.tool, "args": reply.arguments}
        else:
            part["text"] = reply.say
        used = scripted_counts.made_up(request, writes_cache=False)
        # Compaction is dropped unless it lowers the count of what was sent.
        used = used._replace(input=max(tokens(request.body) - used.cache_read, used.input))
        thought = _chunk({"text": reply.thought, "thought": True})
        if reply.later:
            rest = _answer({"text": reply.later}, used)
            return Response.events(thought, _chunk(part), PAUSE, rest)._replace(usage=used)
        return Response.events(thought, _answer(part, used))._replace(usage=used)


def _said(role: str, part: Mapping[str, Any]) -> Said | None:
    if "functionResponse" in part:
        results = part["functionResponse"].get("response", {}).values()
        return Said("tool", "\n".join(map(str, results)))
    if not (text := part.get("text")) or part.get("thought"):
        return None
    if role == "model":
        return Said("assistant", text)
    return Said("system" if text.startswith(_INJECTED) else "user", text)


def _chunk(part: Mapping[str, Any], **more: str) -> dict[str, Any]:
    return {"candidates": [{"content": {"role": "model", "parts": [part]}, **more}]}


def _answer(part: Mapping[str, Any], used: Usage) -> dict[str, Any]:
    usage = {
        "promptTokenCount": used.input + used.cache_read,
        "cachedContentTokenCount": used.cache_read,
        "candidatesTokenCount": used.output - scripted_counts.REASONING,
        "thoughtsTokenCount": scripted_counts.REASONING,
        "totalTokenCount": used.total,
    }
    return _chunk(part, finishReason="STOP") | {"usageMetadata": usage}
