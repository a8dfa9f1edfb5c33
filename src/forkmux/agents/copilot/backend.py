"""Whom Copilot CLI calls: GitHub, or a provider that its variables name."""

from forkmux.agents import Handle, Part, names, parts
from forkmux.agents.base import Login
from forkmux.agents.copilot import words
from forkmux.agents.copilot.arguments import FLAGS
from forkmux.agents.kit import records
from forkmux.model.conversation import Settings
from forkmux.model.formats.json_text import without_comments
from forkmux.system import files

_TOKENS = ("COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN")
_ONE_CALL = names("--silent --available-tools=none --no-custom-instructions --disable-builtin-mcps")


class Backend(Part, parts.Backend, parts.Asker):
    def login_state(self) -> Login:
        """It has no command for this, so only the presence of a login is looked at."""
        if self.environ.get("COPILOT_PROVIDER_BASE_URL"):
            return Login(True, "a provider from the environment")
        if token := next(filter(self.environ.get, _TOKENS), None):
            return Login(True, token)
        path = self.home / "config.json"
        text = files.decode(files.read(path), path) if path.is_file() else ""
        config = records.parse(without_comments(text).encode())
        if config.get("loggedInUsers"):
            return Login(True, "GitHub")
        if text.strip() and not config:
            return Login(None, f"no settings can be read from {path}")
        return Login(None, "it has no login of its own, and may use that of `gh`")

    def context_window(self, settings: Settings, cwd: str) -> int | None:
        size = self.environ.get("COPILOT_PROVIDER_MAX_PROMPT_TOKENS", "").strip()
        return int(size) if size.isdecimal() else None

    def ask_once(self, prompt: str, timeout: float) -> str:
        session = Handle(files.new_uuid(), "/")
        command = self.agent.command_without((*FLAGS.mode_flags, "--available-tools"))
        argv = [*command, *_ONE_CALL, f"--session-id={session.id}"]
        try:
            result = self.run(argv, text=words.guarded(prompt, "/", self.home), timeout=timeout)
        finally:
            self.agent.archive.delete(session)
        if result.code or not result.text.strip():
            raise self.no_answer("copilot -p hello", result.complaint)
        return result.text.strip()
