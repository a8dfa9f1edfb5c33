"""The adapter for Claude Code."""

from forkmux.agents import Adapter, Home, Part, base, parts
from forkmux.agents.claude import arguments, words
from forkmux.model import printable
from forkmux.system import files


class Launcher(Part, parts.Launcher):
    def launch(self, request: base.LaunchRequest) -> base.Launch:
        session = request.id or files.new_uuid()
        argv = self.agent.command_for(request.settings)
        argv += ["--resume" if request.id else "--session-id", session]
        text = _text_arguments(request)
        # Left would hand the conversation to a shared daemon, where we could not stop it.
        env = {"CLAUDE_CODE_DISABLE_AGENT_VIEW": "1"}
        return base.Launch([*argv, *text], session, env, took_text=bool(text))


ADAPTER = Adapter(
    home=Home("CLAUDE_CONFIG_DIR", ".claude"),
    has_skills=True,
    flags=arguments.FLAGS,
    launcher=Launcher,
    observer="forkmux.agents.claude.live:Observer",
    settings="forkmux.agents.claude.inheritance:SettingsReader",
    rules="forkmux.agents.claude.rules:Rules",
    limits="forkmux.agents.claude.limits:Limits",
    input="forkmux.agents.claude.screen:Input",
    history="forkmux.agents.claude.store:Store",
    writer="forkmux.agents.claude.writing:Writer",
    archive="forkmux.agents.claude.store:Store",
    backend="forkmux.agents.claude.backend:Backend",
    asker="forkmux.agents.claude.backend:Backend",
    integration="forkmux.agents.claude.command:Integration",
    meter="forkmux.agents.claude.usage:Meter",
)


def _text_arguments(request: base.LaunchRequest) -> list[str]:
    """Empty if there is no text, or it has to be pasted."""
    if request.prompt:
        prompt = words.for_command_line(request.prompt)
        return ["--", prompt] if prompt else []
    draft = words.for_input_box(printable(request.prefill or ""))
    return [f"--prefill={draft}"] if draft and words.fits(draft) else []
