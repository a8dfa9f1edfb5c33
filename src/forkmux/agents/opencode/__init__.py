"""OpenCode."""

from forkmux.agents.spec import Ability, AgentSpec

SPEC = AgentSpec(
    name="opencode",
    title="OpenCode",
    programs=("opencode", ".opencode"),
    abilities=frozenset(Ability),
    adapter="forkmux.agents.opencode.adapter:OpenCode",
    tested="1.19.5",
    install="npm install -g opencode-ai",
    least_start=1,
    forgets_mode=True,
    marker="OPENCODE",
    conversation_variables=("AGENT", "OPENCODE", "OPENCODE_PID", "OPENCODE_CONSOLE_TOKEN"),
    account_variables=("OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", "OPENCODE_DB"),
    key_variables=("OPENCODE_API_KEY", "OPENCODE_AUTH_CONTENT", "OPENCODE_CONFIG_CONTENT"),
)
