"""Whom Claude Code calls, as its commands, settings files and variables say."""

from pathlib import Path

from forkmux.agents import Part, names, parts
from forkmux.agents.base import Login
from forkmux.agents.claude import CLOUD_SWITCHES, rules, words
from forkmux.agents.kit import records
from forkmux.model.conversation import Settings

_WINDOWS = ("CLAUDE_CODE_MAX_CONTEXT_TOKENS", "CLAUDE_CODE_AUTO_COMPACT_WINDOW")
_ONE_CALL = names(
    "--print --tools= --strict-mcp-config --no-session-persistence --disable-slash-commands "
    "--max-turns=1"
)


class Backend(Part, parts.Backend, parts.Asker):
    def login_state(self) -> Login:
        result = self.run([*self.agent.command, "auth", "status"], cwd=".", timeout=30)
        state = records.parse(result.output)
        if "loggedIn" not in state:
            return Login(None, result.complaint)
        return Login(True, state.get("authMethod", "")) if state["loggedIn"] else Login(False)

    def endpoint_overridden_by(self) -> Path | None:
        variables = records.load(path := self.home / "settings.json").get("env") or {}
        return path if any(map(variables.get, ("ANTHROPIC_BASE_URL", *CLOUD_SWITCHES))) else None

    def context_window(self, settings: Settings, cwd: str) -> int | None:
        project = [Path(cwd, ".claude", name) for name in ("settings.json", "settings.local.json")]
        layers = map(records.load, [self.home / "settings.json", *project])
        variables, compacts_at = dict(self.environ), None
        for layer in (*layers, rules.settings_file(settings)):
            variables |= layer.get("env") or {}
            compacts_at = layer.get("autoCompactWindow", compacts_at)
        named = [str(value) for value in (*map(variables.get, _WINDOWS), compacts_at)]
        return min((int(size) for size in named if size.isdecimal() and int(size)), default=None)

    def ask_once(self, prompt: str, timeout: float) -> str:
        argv = [*self.agent.command, *_ONE_CALL]
        result = self.run(argv, text=words.with_lead_in(prompt), timeout=timeout)
        if result.code:
            raise self.no_answer("claude -p hello", result.complaint)
        return result.text.strip()
