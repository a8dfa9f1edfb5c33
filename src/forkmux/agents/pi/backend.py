"""Pi's login and models, as its own commands tell them."""

import re

from forkmux.agents import Part, base, parts
from forkmux.agents.kit import records
from forkmux.agents.pi.arguments import FLAGS
from forkmux.model.conversation import Settings

_ROW = r"(?m)^(\S+) +(\S+) +([\d.]+)([KM]?) +[\d.]+[KM]? +(?:yes|no)\b"
_UNITS = {"": 1, "K": 1000, "M": 1_000_000}


class Backend(Part, parts.Backend, parts.Asker):
    def login_state(self) -> base.Login:
        """It lists only the models that it has a key or a login for."""
        listed = self.run([*self.agent.command, "--list-models"])
        providers = sorted({row[0] for row in re.findall(_ROW, listed.text)})
        if providers or "No models available" in listed.text:
            return base.Login(bool(providers), ", ".join(providers))
        return base.Login(None, listed.complaint)

    def context_window(self, settings: Settings, cwd: str) -> int | None:
        default = records.load(self.home / "settings.json")
        chosen = settings.model or FLAGS.given(self.agent.command).get("--model")
        chosen = chosen or f"{default.get('defaultProvider')}/{default.get('defaultModel')}"
        rows = re.findall(_ROW, self.run([*self.agent.command, "--list-models"]).text)
        windows = [
            round(float(size) * _UNITS[unit])
            for provider, model, size, unit in rows
            if chosen in (model, f"{provider}/{model}")
        ]
        return min(windows, default=None)

    def ask_once(self, prompt: str, timeout: float) -> str:
        argv = [*self.agent.command_without(FLAGS.modes), "--print", "--no-session", "--no-tools"]
        result = self.run([*argv, "--no-mcp", "--no-context-files"], text=prompt, timeout=timeout)
        if result.code or not result.text.strip():
            raise self.no_answer("pi --print hello", result.complaint)
        return result.text.strip()
