"""Claude Code."""

from forkmux.agents import AgentSpec, names
from forkmux.agents.spec import ProjectFiles, in_folder

# Each outranks ANTHROPIC_BASE_URL. Other names that start alike choose no cloud.
_CLOUDS = names("ANTHROPIC_AWS ANTHROPIC_GOOGLE_CLOUD BEDROCK FOUNDRY GATEWAY MANTLE VERTEX")
CLOUD_SWITCHES = tuple(f"CLAUDE_CODE_USE_{cloud}" for cloud in (*_CLOUDS, "GATEWAY_AUTH"))
_SKIPPED_LOGINS = tuple(f"CLAUDE_CODE_SKIP_{cloud}_AUTH" for cloud in _CLOUDS)
_ACCOUNT = names(
    "ANTHROPIC_AWS_BASE_URL ANTHROPIC_AWS_WORKSPACE_ID ANTHROPIC_BASE_URL ANTHROPIC_BEDROCK_* "
    "ANTHROPIC_DEFAULT_* ANTHROPIC_FEDERATION_RULE_ID ANTHROPIC_FOUNDRY_BASE_URL "
    "ANTHROPIC_FOUNDRY_RESOURCE ANTHROPIC_GOOGLE_CLOUD_* ANTHROPIC_IDENTITY_TOKEN_FILE "
    "ANTHROPIC_MODEL ANTHROPIC_PROFILE ANTHROPIC_SMALL_FAST_MODEL ANTHROPIC_UNIX_SOCKET "
    "ANTHROPIC_VERTEX_* CLAUDE_CONFIG_DIR"
)

SPEC = AgentSpec(
    name="claude",
    title="Claude Code",
    programs=("claude",),
    adapter="forkmux.agents.claude.adapter:ADAPTER",
    tested="2.1.358",
    install="npm install -g @anthropic-ai/claude-code",
    least_start=0.5,
    packages=("/@anthropic-ai/claude-code/", "/claude/versions/"),
    daemon=("daemon", "run"),
    marker="CLAUDECODE",
    conversation_variables=names(
        "AI_AGENT CLAUDECODE CLAUDE_BG_* CLAUDE_CODE_CHILD_* CLAUDE_CODE_ENTRYPOINT "
        "CLAUDE_CODE_EXECPATH CLAUDE_CODE_LAUNCHED_BY_* CLAUDE_CODE_MESSAGING_* "
        "CLAUDE_CODE_OWN_RESTART CLAUDE_CODE_SESSION_* CLAUDE_CODE_SSE_PORT CLAUDE_EFFORT "
        "CLAUDE_ENV_FILE CLAUDE_JOB_DIR CLAUDE_PID CLAUDE_PLUGIN_* CLAUDE_PROJECT_DIR GIT_EDITOR"
    ),
    account_variables=(*CLOUD_SWITCHES, *_SKIPPED_LOGINS, *_ACCOUNT),
    endpoint_switch="CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST",
    login_endpoint="ANTHROPIC_BASE_URL",
    key_variables=names(
        "ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_AWS_API_KEY ANTHROPIC_CUSTOM_HEADERS "
        "ANTHROPIC_FOUNDRY_API_KEY ANTHROPIC_FOUNDRY_AUTH_TOKEN ANTHROPIC_IDENTITY_TOKEN "
        "AWS_BEARER_TOKEN_BEDROCK CLAUDE_CODE_OAUTH_TOKEN"
    ),
    project_files=ProjectFiles(
        settings=in_folder(".claude", "settings.json settings.local.json"),
        others=(
            *("CLAUDE.md", "CLAUDE.local.md", ".mcp.json"),
            *in_folder(".claude", "CLAUDE.md rules hooks agents commands skills output-styles"),
        ),
        users=(".claude/settings.json",),
        guarded=(".claude/*", ".mcp.json"),
    ),
    scripted_setup="forkmux.testing.setups.claude:Setup",
)
