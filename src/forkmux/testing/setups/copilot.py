"""Copilot CLI against the scripted model."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from forkmux.agents.kit import records
from forkmux.model.forkmux_words import JOINER
from forkmux.model.formats.json_text import without_comments
from forkmux.system import files
from forkmux.testing.api_rules import chat
from forkmux.testing.api_rules.common import Breach, Posted
from forkmux.testing.scripted import Said
from forkmux.testing.scripted_chat import ChatSetup

# What Copilot CLI puts around the user's words.
_ADDED = (
    r"(?s)<(current_datetime|mode_changed_notice|system_reminder|system_notification)>.*?</\1>\s*"
    r"|\[\[PLAN\]\] .*?My request: "
)


def _breaches(posted: Posted) -> Iterator[Breach]:
    """It breaks two rules by itself, which only some vendors have.

    It makes up calls with ids of its own form, and drops the reasoning of an interrupted call.
    """
    return (breach for breach in chat.check(posted) if breach.rule not in ("C4", "C6"))


class Setup(ChatSetup):
    ready = r"(?m)^❯ *\n─+\n.* · / commands"
    shell_tool = "bash"
    api = chat.API._replace(check=_breaches)

    def configure(self, home: Path, url: str) -> dict[str, str]:
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_MODEL": "scripted-model",
        }

    def trust(self, home: Path, folder: Path) -> None:
        path = home / ".copilot/config.json"
        config = records.parse(without_comments(path.read_text()).encode()) if path.exists() else {}
        config["trustedFolders"] = [*config.get("trustedFolders", ()), str(folder)]
        files.write(path, json.dumps(config))

    def shell_arguments(self, command: str) -> dict[str, Any]:
        return {"command": command, "description": "Run a command", "initial_wait": 600}

    def _said(self, message: Mapping[str, Any]) -> Iterator[Said]:
        for role, text in super()._said(message):
            if role != "user":
                yield Said(role, text)
                continue
            yield from (Said("system", added[0]) for added in re.finditer(_ADDED, text))
            if typed := re.sub(_ADDED, "", text).strip():
                # The invisible mark that keeps "!" or "/" from running is as good as a space.
                yield Said(role, typed.removeprefix(JOINER))
