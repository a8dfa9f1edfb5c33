"""Pi."""

from forkmux.agents import AgentSpec, names
from forkmux.agents.spec import ProjectFiles, in_folder

SPEC = AgentSpec(
    name="pi",
    title="Pi",
    programs=("pi",),
    adapter="forkmux.agents.pi.adapter:ADAPTER",
    tested="1.10.0",
    install="npm install -g @earendil-works/pi-coding-agent",
    least_start=0.5,
    packages=("/@earendil-works/pi-coding-agent/",),
    marker="PI_CODING_AGENT",
    conversation_variables=names(
        "AI_AGENT PI_CODING_AGENT PI_MODEL PI_PROVIDER PI_REASONING_LEVEL PI_SESSION_FILE "
        "PI_SESSION_ID"
    ),
    account_variables=("PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR"),
    project_files=ProjectFiles(
        settings=(".pi/settings.json",),
        others=(
            *names("AGENTS.md AGENTS.override.md CLAUDE.md .agents/skills"),
            *in_folder(".pi", "APPEND_SYSTEM.md SYSTEM.md extensions mcp.json prompts skills"),
        ),
    ),
    scripted_setup="forkmux.testing.setups.pi:Setup",
)
