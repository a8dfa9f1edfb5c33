"""Gemini CLI."""

from forkmux.agents import AgentSpec, names
from forkmux.agents.spec import ProjectFiles, in_folder

_OWN_VARIABLES = names(
    "GEMINI_CLI GEMINI_CLI_IN_SHELL GEMINI_CLI_NESTED_SESSION GEMINI_CLI_NO_RELAUNCH "
    "GEMINI_CLI_TRUST_WORKSPACE GEMINI_CLI_WORKTREE_HANDLED"
)
# Its shell tool overwrites these, so that nothing asks, pages or runs a git hook.
_OVERWRITTEN = names(
    "DBUS_SESSION_BUS_ADDRESS DISPLAY GCM_INTERACTIVE GH_PROMPT_DISABLED GIT_ASKPASS "
    "GIT_CONFIG_COUNT GIT_CONFIG_KEY_* GIT_CONFIG_NOSYSTEM GIT_CONFIG_SYSTEM GIT_CONFIG_VALUE_* "
    "GIT_PAGER GIT_TERMINAL_PROMPT PAGER SSH_ASKPASS"
)

SPEC = AgentSpec(
    name="gemini",
    title="Gemini CLI",
    programs=("gemini",),
    adapter="forkmux.agents.gemini.adapter:ADAPTER",
    tested="0.72.0",
    install="npm install -g @google/gemini-cli",
    least_start=1,
    transcript_mark=b'"projectHash"',
    forgets_mode=True,
    packages=("/@google/gemini-cli/",),
    marker="GEMINI_CLI",
    conversation_variables=_OWN_VARIABLES + _OVERWRITTEN,
    account_variables=names(
        "GEMINI_CLI_HOME GEMINI_MODEL GOOGLE_APPLICATION_CREDENTIALS GOOGLE_CLOUD_LOCATION "
        "GOOGLE_CLOUD_PROJECT GOOGLE_GEMINI_BASE_URL GOOGLE_GENAI_USE_* GOOGLE_VERTEX_BASE_URL"
    ),
    key_variables=names(
        "GEMINI_API_KEY GEMINI_CLI_CUSTOM_HEADERS GOOGLE_API_KEY GOOGLE_CLOUD_ACCESS_TOKEN"
    ),
    project_files=ProjectFiles(
        settings=in_folder(".gemini", "settings.json policies/*.toml"),
        others=(
            *("GEMINI.md", ".geminiignore", ".aiexclude"),
            *in_folder(".gemini", "GEMINI.md system.md .env hooks agents commands skills sandbox*"),
        ),
        users=in_folder(".gemini", "settings.json policies/*.toml"),
    ),
    scripted_setup="forkmux.testing.setups.gemini:Setup",
)
