"""OpenCode's login and models, as its subcommands tell them. Each takes a second or more."""

import json
import re

from forkmux.agents import Part, base, parts
from forkmux.agents.kit import records, terminal
from forkmux.agents.kit.records import inside
from forkmux.agents.opencode import arguments, store
from forkmux.model import Unsupported
from forkmux.model.conversation import Settings
from forkmux.system import files, paths

_PROMPT = "Do what the message asks, in text alone."
# An agent's own rules come after all others, so no config can give this one a tool.
_AGENT = {"mode": "primary", "prompt": _PROMPT, "permission": {"*": "deny"}}
_ONE_CALL = {
    "$schema": "https://opencode.ai/config.json",
    "share": "disabled",
    "snapshot": False,
    "agent": {"forkmux-once": _AGENT},
}


class Backend(Part, parts.Backend, parts.Asker):
    def context_window(self, settings: Settings, cwd: str) -> int | None:
        """From all the layers of its config. If none names the model, the smallest counts."""
        argv = [*self.agent.command_without(arguments.FLAGS.conversation_only), "debug", "config"]
        printed = self.run(argv, cwd=cwd, OPENCODE_PURE="1", PWD=cwd)
        config = records.parse(printed.output)
        windows: dict[str, int] = {
            f"{provider}/{name}": window
            for provider, described in inside(config, "provider").items()
            for name, facts in inside(described, "models").items()
            if (window := inside(facts, "limit").get("context"))
        }
        given = settings.model or arguments.given(self.agent.command).model
        if chosen := given or config.get("model"):
            return windows.get(chosen)
        return min(windows.values(), default=None)

    def login_state(self) -> base.Login:
        """With no login OpenCode still answers, from free models that it hosts."""
        program = self.agent.command_without(arguments.FLAGS.conversation_only)
        models = self.run([*program, "models"])
        if models.code:
            return base.Login(None, terminal.without_styles(models.complaint))
        providers = sorted(set(re.findall(r"(?m)^([^/\s]+)/", models.text)))
        if providers == ["opencode"]:
            keys = self.run([*program, "auth", "list"], cwd=".")
            listed = keys.text + keys.complaint
            if not re.search(r"[1-9]\d* (credential|environment variable)", listed):
                return base.Login(False, "only its free hosted models")
        return base.Login(bool(providers), ", ".join(providers))

    def ask_once(self, prompt: str, timeout: float) -> str:
        with store.reading(self.environ) as kept:
            if kept.uses_console():
                # That login is in the database. Without it, another vendor would get the prompt.
                cause = "OpenCode cannot make an unsaved call with a Console account."
                raise Unsupported(cause, "Name another agent.")
        folder = paths.state_dir("opencode-once")
        files.write(folder / "opencode.json", json.dumps(_ONE_CALL))
        own = {"OPENCODE_DB": ":memory:", "OPENCODE_DISABLE_PROJECT_CONFIG": "0"}
        argv = self.agent.command_without(set(arguments.FLAGS.conversation_only) - {"--model"})
        # With a title, it asks the model for none.
        argv += ["run", "--agent=forkmux-once", "--title=forkmux", "--format=json"]
        result = self.run(argv, text=prompt, cwd=folder, timeout=timeout, PWD=str(folder), **own)
        events = [records.parse(line) for line in result.output.splitlines()]
        texts = [inside(e, "part").get("text", "") for e in events if e.get("type") == "text"]
        errors = [inside(inside(event, "error"), "data").get("message") for event in events]
        if result.code or any(errors) or not any(texts):
            detail = next(filter(None, errors), None) or terminal.without_styles(result.complaint)
            raise self.no_answer("opencode run hello", detail)
        return records.whole("\n\n".join(texts).strip())
