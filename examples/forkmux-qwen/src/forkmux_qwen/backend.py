"""Qwen Code's login, and a single call of its model."""

import re

from forkmux.agents import Part, names, parts
from forkmux.agents.base import Login
from forkmux.agents.kit import records
from forkmux.system import paths
from forkmux_qwen import words
from forkmux_qwen.arguments import FLAGS

_ASSIGNMENT = r"""(?m)^(?:export +)?(\w+) *= *["']?([^"'\s#]*)"""
# No flag takes all its tools away. One that is not named here would be offered, but could not run.
_TOOLS = names(
    "agent cron_create cron_delete cron_list enter_worktree exit_worktree get_goal glob "
    "grep_search list_agents loop_wakeup read_file read_mcp_resource record_artifact "
    "report_findings send_message skill task_stop tool_call tool_search update_goal web_fetch"
)
_ONE_CALL = (
    *names("--safe-mode --chat-recording=false --approval-mode=default --max-tool-calls=0"),
    f"--exclude-tools={','.join(_TOOLS)}",
)


class Backend(Part, parts.Backend, parts.Asker):
    def login_state(self) -> Login:
        """It has no command that tells, and takes keys from many files, so this is never "no"."""
        settings = records.load(self.home / "settings.json")
        method = records.inside(records.inside(settings, "security"), "auth").get("selectedType")
        file = self.home / ".env"
        in_file = re.findall(_ASSIGNMENT, file.read_text("utf-8-sig")) if file.is_file() else []
        variables = {**dict(in_file), **records.inside(settings, "env"), **self.environ}
        has_key = any(variables.get(name) for name in self.agent.spec.key_variables)
        return Login(True if method == "openai" and has_key else None, records.string(method))

    def ask_once(self, prompt: str, timeout: float) -> str:
        argv = [*self.agent.command_without(FLAGS.mode_flags), *_ONE_CALL]
        empty = str(paths.state_dir("qwen"))  # here any "@" can attach a file of its folder
        result = self.run(argv, text=words.guarded(prompt, empty), cwd=empty, timeout=timeout)
        if result.code or not result.text.strip():
            raise self.no_answer("qwen hello", result.complaint)
        return result.text.strip()
