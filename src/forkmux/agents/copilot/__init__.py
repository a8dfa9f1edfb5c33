"""GitHub Copilot CLI."""

from forkmux.agents import AgentSpec, names
from forkmux.agents.spec import ProjectFiles, in_folder

_OWN_VARIABLES = names(
    "COPILOT_AGENT_SESSION_ID COPILOT_CLI COPILOT_CLI_BINARY_VERSION COPILOT_CLI_RESOLVED_DIST_DIR "
    "COPILOT_HOOK_DIR COPILOT_LOADER_PID COPILOT_PROJECT_DIR"
)
# Its shell tool overwrites these, so that git asks nothing and starts no file monitor.
_OVERWRITTEN = names(
    "GIT_ASKPASS GIT_CONFIG_COUNT GIT_CONFIG_KEY_* GIT_CONFIG_VALUE_* GIT_OPTIONAL_LOCKS "
    "GIT_TERMINAL_PROMPT"
)

SPEC = AgentSpec(
    name="copilot",
    title="Copilot CLI",
    programs=("copilot",),
    adapter="forkmux.agents.copilot.adapter:ADAPTER",
    tested="1.0.102",
    install="npm install -g @github/copilot",
    least_start=1,
    packages=("/@github/copilot/",),
    keeps_launcher=True,
    marker="COPILOT_CLI",
    conversation_variables=_OWN_VARIABLES + _OVERWRITTEN,
    account_variables=names(
        "COPILOT_GH_HOST COPILOT_HOME COPILOT_MODEL COPILOT_OFFLINE COPILOT_PROVIDER_AZURE_* "
        "COPILOT_PROVIDER_BASE_URL COPILOT_PROVIDER_MAX_* COPILOT_PROVIDER_MODEL_ID "
        "COPILOT_PROVIDER_TRANSPORT COPILOT_PROVIDER_TYPE COPILOT_PROVIDER_WIRE_*"
    ),
    # Not GH_TOKEN or GITHUB_TOKEN, which it also takes: other agents' commands need those.
    key_variables=names(
        "COPILOT_GITHUB_TOKEN COPILOT_PROVIDER_API_KEY COPILOT_PROVIDER_API_KEY_COMMAND "
        "COPILOT_PROVIDER_BEARER_TOKEN COPILOT_PROVIDER_HEADERS"
    ),
    project_files=ProjectFiles(
        settings=in_folder(".github", "copilot/settings.json copilot/settings.local.json hooks"),
        others=(
            *names("AGENTS.md CLAUDE.md GEMINI.md .mcp.json .agents/skills"),
            *in_folder(".github", "copilot-instructions.md instructions agents skills"),
            *in_folder(".github", "extensions lsp.json mcp.json"),
            # It runs the hooks in Claude Code's settings.
            *in_folder(".claude", "settings.json settings.local.json CLAUDE.md agents commands"),
            *in_folder(".claude", "rules skills"),
        ),
    ),
    scripted_setup="forkmux.testing.setups.copilot:Setup",
)
