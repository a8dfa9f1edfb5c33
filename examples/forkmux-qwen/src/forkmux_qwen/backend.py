"""Qwen Code's login, and a single call of its model."""

from forkmux.agents import Part, parts
from forkmux.agents.base import Login
from forkmux.agents.kit import records
from forkmux_qwen import words
from forkmux_qwen.arguments import FLAGS

_ONE_CALL = (
    *("--safe-mode", "--chat-recording=false", "--approval-mode=default"),
    # No flag takes all its tools away. One that is not named here is offered, but cannot run.
    "--exclude-tools=agent,get_goal,glob,grep_search,list_agents,read_file,skill,tool_call,"
    "tool_search,update_goal",
    "--max-tool-calls=0",
)


class Backend(Part, parts.Backend, parts.Asker):
    def login_state(self) -> Login:
        """It has no command that tells, and takes keys from many files, so this is never "no"."""
        settings = records.load(self.home / "settings.json")
        method = records.inside(records.inside(settings, "security"), "auth").get("selectedType")
        variables = {**records.inside(settings, "env"), **self.environ}
        has_key = any(variables.get(name) for name in self.agent.spec.key_variables)
        return Login(True if method == "openai" and has_key else None, records.string(method))

    def ask_once(self, prompt: str, timeout: float) -> str:
        argv = [*self.agent.command_without(FLAGS.mode_flags), *_ONE_CALL]
        result = self.run(argv, text=words.guarded(prompt, "/"), timeout=timeout)
        if result.code or not result.text.strip():
            raise self.no_answer("qwen hello", result.complaint)
        return result.text.strip()
