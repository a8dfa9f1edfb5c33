"""Kimi Code against the scripted model."""

from pathlib import Path

from forkmux.agents.kimi.home import trust
from forkmux.system import files
from forkmux.testing.scripted import Request
from forkmux.testing.scripted_chat import ChatSetup

_CONFIG = """\
default_model = "one"
providers.scripted = {{ type = "openai", base_url = "{url}/v1", api_key = "scripted" }}
models.one = {{ provider = "scripted", model = "one", max_context_size = 1000000 }}
models.two = {{ provider = "scripted", model = "two", max_context_size = 1000000 }}
"""
_NO_DIALOGS = "cache_expiry_hint = false\ndisable_feedback_survey = true\n"


class Setup(ChatSetup):
    ready = r"│ > +│"
    settle = 0.2

    def configure(self, home: Path, url: str) -> dict[str, str]:
        files.write(home / ".kimi-code/config.toml", _CONFIG.format(url=url))
        files.write(home / ".kimi-code/tui.toml", _NO_DIALOGS)
        return {"KIMI_DISABLE_TELEMETRY": "1", "KIMI_CODE_NO_AUTO_UPDATE": "1"}

    def trust(self, home: Path, folder: Path) -> None:
        trust(home / ".kimi-code", str(folder))

    def aside(self, request: Request) -> str | None:
        return None if request.has_tools else "Scripted summary"
