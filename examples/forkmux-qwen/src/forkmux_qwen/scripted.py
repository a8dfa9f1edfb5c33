"""Qwen Code against the scripted model, for the contract suite and `doctor --selftest`."""

import json
from pathlib import Path

from forkmux.system import files
from forkmux.testing.scripted_chat import ChatSetup

_SETTINGS = {
    "security": {"auth": {"selectedType": "openai"}},
    "general": {"enableAutoUpdate": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "tools": {"approvalMode": "default"},
    # Each of these makes model calls of its own, or asks the user something.
    "ui": {"enableFollowupSuggestions": False, "enableUserFeedback": False},
    "memory": {
        "enableManagedAutoMemory": False,
        "enableManagedAutoDream": False,
        "enableAutoSkill": False,
    },
}


class Setup(ChatSetup):
    ready = r"Type your message"
    settle = 0.2
    shell_tool = "run_shell_command"

    def configure(self, home: Path, url: str) -> dict[str, str]:
        # Not variables: other agents in the same test read OPENAI_API_KEY too.
        login = f"OPENAI_BASE_URL={url}/v1\nOPENAI_API_KEY=scripted\nOPENAI_MODEL=one\n"
        files.write(home / ".qwen/.env", login)
        files.write(home / ".qwen/settings.json", json.dumps(_SETTINGS, indent=2))
        return {}
