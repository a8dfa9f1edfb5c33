"""OpenCode."""

from forkmux.agents import AgentSpec
from forkmux.agents.spec import ProjectFiles, in_folder

SPEC = AgentSpec(
    name="opencode",
    title="OpenCode",
    programs=("opencode", ".opencode"),
    adapter="forkmux.agents.opencode.adapter:ADAPTER",
    tested="1.19.5",
    install="npm install -g opencode-ai",
    least_start=1,
    forgets_mode=True,
    marker="OPENCODE",
    conversation_variables=("AGENT", "OPENCODE", "OPENCODE_PID", "OPENCODE_CONSOLE_TOKEN"),
    account_variables=("OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", "OPENCODE_DB"),
    key_variables=("OPENCODE_API_KEY", "OPENCODE_AUTH_CONTENT", "OPENCODE_CONFIG_CONTENT"),
    project_files=ProjectFiles(
        settings=("opencode.json", "opencode.jsonc", ".opencode/opencode.json*"),
        others=(
            "AGENTS.md",
            *in_folder(".opencode", "agent* command* mode* plugin* skill* tool* package.json"),
        ),
        users=(".config/opencode/opencode.json*",),
        guarded=(".opencode/package.json",),
    ),
    scripted_setup="forkmux.testing.setups.opencode:Setup",
)
