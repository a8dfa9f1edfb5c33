"""Codex."""

from forkmux.agents import AgentSpec, names
from forkmux.agents.spec import ProjectFiles, in_folder

SPEC = AgentSpec(
    name="codex",
    title="Codex",
    programs=("codex",),
    adapter="forkmux.agents.codex.adapter:ADAPTER",
    tested="0.177.3",
    install="npm install -g @openai/codex",
    least_start=0.3,
    transcript_mark=b'"session_meta"',
    packages=("/@openai/codex/",),
    marker="CODEX_THREAD_ID",
    conversation_variables=names(
        "CODEX_APPLY_PATCH_* CODEX_CI CODEX_MANAGED_* CODEX_PERMISSION_PROFILE CODEX_SANDBOX* "
        "CODEX_SESSION_ID CODEX_THREAD_ID CODEX_VERSION GH_PAGER GIT_PAGER NO_COLOR PAGER"
    ),
    account_variables=names(
        "CODEX_HOME CODEX_SQLITE_HOME OPENAI_BASE_URL OPENAI_ORGANIZATION OPENAI_PROJECT"
    ),
    key_variables=("AZURE_OPENAI_API_KEY", "CODEX_ACCESS_TOKEN", "CODEX_API_KEY", "OPENAI_API_KEY"),
    keeps_launcher=True,
    own_home=("CODEX_HOME", ".codex"),
    project_files=ProjectFiles(
        settings=(".codex/rules/*.rules",),
        others=(
            *("AGENTS.md", "AGENTS.override.md", ".agents/skills"),
            *in_folder(".codex", "config.toml hooks.json hooks agents skills"),
        ),
        users=(".codex/rules/*.rules",),
        guarded=(".agents/*", ".codex/*"),
    ),
    scripted_setup="forkmux.testing.setups.codex:Setup",
)
