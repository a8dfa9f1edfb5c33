"""OpenCode against the scripted model."""

import json
from pathlib import Path
from typing import Any

from forkmux.system import files
from forkmux.testing.scripted import Request
from forkmux.testing.scripted_chat import ChatSetup


class Setup(ChatSetup):
    ready = "╹▀▀▀"  # the edge of the input box
    shell_tool = "bash"
    other_model = "scripted/two"

    def configure(self, home: Path, url: str) -> dict[str, str]:
        folder = home / ".config/opencode"
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1", "apiKey": "scripted"},
            "models": {"one": {}, "two": {}},
        }
        config = {
            "$schema": "https://opencode.ai/config.json",
            "autoupdate": False,
            "share": "disabled",
            "enabled_providers": ["scripted"],
            "provider": {"scripted": provider},
            "model": "scripted/one",
            "permission": {"bash": {"*": "allow", "touch *": "ask"}},
        }
        files.write(folder / "opencode.json", json.dumps(config, indent=2))
        # With any plugin, it waits for npm at each start until this package looks installed.
        lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        files.write(folder / "package-lock.json", json.dumps(lock))
        (folder / "node_modules").mkdir(exist_ok=True)
        # Loading its catalogue of other models is most of its start-up.
        files.write(folder / "no-models.json", "{}")
        return {
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_MODELS_PATH": str(folder / "no-models.json"),
        }

    def shell_arguments(self, command: str) -> dict[str, Any]:
        return {"command": command, "description": "Run the scripted command"}

    def aside(self, request: Request) -> str | None:
        first = "".join(request.texts("user")[:1])
        wants_title = not request.has_tools and first.startswith("Generate a title")
        return "Scripted" if wants_title else None
