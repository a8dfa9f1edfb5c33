"""Kimi Code."""

from forkmux.agents import AgentSpec, names
from forkmux.agents.spec import ProjectFiles, in_folder

SPEC = AgentSpec(
    name="kimi",
    title="Kimi Code",
    programs=("kimi", "kimi-code"),
    adapter="forkmux.agents.kimi.adapter:ADAPTER",
    tested="2.1.0",
    install="npm install -g @moonshot-ai/kimi-code",
    least_start=1,
    packages=("/@moonshot-ai/kimi-code/",),
    account_variables=names(
        "KIMI_BASE_URL KIMI_CODE_BASE_URL KIMI_CODE_HOME KIMI_CODE_OAUTH_HOST KIMI_OAUTH_HOST "
        "KIMI_MODEL_BASE_URL KIMI_MODEL_CAPABILITIES KIMI_MODEL_MAX_* KIMI_MODEL_NAME "
        "KIMI_MODEL_PROVIDER_TYPE"
    ),
    key_variables=("KIMI_API_KEY", "KIMI_CODE_CUSTOM_HEADERS", "KIMI_MODEL_API_KEY"),
    project_files=ProjectFiles(
        settings=(".kimi-code/local.toml",),
        others=(
            *names("AGENTS.md .mcp.json .agents/agents .agents/skills"),
            *in_folder(".kimi-code", "AGENTS.md mcp.json agents skills"),
        ),
    ),
    scripted_setup="forkmux.testing.setups.kimi:Setup",
)
