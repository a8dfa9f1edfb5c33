"""Gemini CLI's login, and a single call of its model."""

from typing import Any

from forkmux.agents import Handle, Part, base, parts
from forkmux.agents.gemini import store, trust, words
from forkmux.agents.kit import records
from forkmux.system import files, paths

_NO_TOOLS = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n'


class Backend(Part, parts.Backend, parts.Asker):
    def login_state(self) -> base.Login:
        """Only the presence of a key is looked at. One in the keychain or a .env cannot be seen."""
        environ = self.environ
        method: Any = trust.settings_in(self.home / "settings.json")
        for key in ("security", "auth", "selectedType"):
            method = method.get(key) if isinstance(method, dict) else None
        if not method:
            return base.Login(False, "no way to log in has been chosen")
        present = {
            "oauth-personal": (self.home / "oauth_creds.json").exists(),
            "gemini-api-key": environ.get("GEMINI_API_KEY"),
            "vertex-ai": environ.get("GOOGLE_API_KEY") or environ.get("GOOGLE_CLOUD_PROJECT"),
        }
        return base.Login(True if present.get(str(method)) else None, str(method))

    def ask_once(self, prompt: str, timeout: float) -> str:
        # It cannot be kept from saving, so it runs in an empty folder and is deleted afterwards.
        call = Handle(files.new_uuid(), str(paths.state_dir("gemini", "ask")))
        policy = paths.state_dir("gemini") / "no-tools.toml"
        files.write(policy, _NO_TOOLS)
        argv = [*self.agent.command, f"--session-id={call.id}", f"--policy={policy}"]
        argv += ["--extensions=none", "--allowed-mcp-server-names=none", "--output-format=json"]
        argv += ["--approval-mode=default", "--model=flash", "--skip-trust"]
        try:
            text = words.guarded(prompt, call.cwd)
            result = self.run(argv, text=text, cwd=call.cwd, timeout=timeout)
        finally:
            store.Store(self.agent).delete(call)
        if result.code or not (answer := records.parse(result.output).get("response")):
            raise self.no_answer("gemini -p hello", result.complaint)
        return str(answer).strip()
