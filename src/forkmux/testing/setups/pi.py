"""Pi against the scripted model."""

import json
from pathlib import Path

from forkmux.agents.kit import records
from forkmux.system import files
from forkmux.testing.scripted_chat import ChatSetup

_SETTINGS = {
    "defaultProvider": "scripted",
    "defaultModel": "one",
    "compaction": {"keepRecentTokens": 1},  # or a short conversation has nothing to compact
    "retry": {"baseDelayMs": 100},
}


class Setup(ChatSetup):
    ready = r"%/1\.0M"  # in its footer
    shell_tool = "bash"

    def configure(self, home: Path, url: str) -> dict[str, str]:
        models = [{"id": name, "contextWindow": 1_000_000} for name in ("one", "two")]
        provider = {"baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": "scripted"}
        providers = {"scripted": provider | {"models": models}}
        files.write(home / ".pi/agent/models.json", json.dumps({"providers": providers}))
        files.write(home / ".pi/agent/settings.json", json.dumps(_SETTINGS))
        return {"PI_OFFLINE": "1"}

    def trust(self, home: Path, folder: Path) -> None:
        path = home / ".pi/agent/trust.json"
        files.write(path, json.dumps(records.load(path) | {str(folder.resolve()): True}))
