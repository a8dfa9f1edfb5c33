"""Qwen Code for forkmux. Every forkmux command imports this file, so it holds only the spec."""

from forkmux.agents.spec import AgentSpec, ProjectFiles, in_folder, names

SPEC = AgentSpec(
    name="qwen",
    title="Qwen Code",
    programs=("qwen",),
    packages=("/@qwen-code/qwen-code/",),
    adapter="forkmux_qwen.adapter:ADAPTER",
    tested="0.24.4",
    install="npm install -g @qwen-code/qwen-code",
    least_start=1,
    keeps_launcher=True,
    forgets_mode=True,
    marker="QWEN_CODE",
    conversation_variables=names(
        "GIT_PAGER PAGER QWEN_CODE QWEN_CODE_AGENT_ID QWEN_CODE_CLI QWEN_CODE_LAUNCHER_PID "
        "QWEN_CODE_MANAGED_NPM_* QWEN_CODE_MESSAGING_* QWEN_CODE_MODEL QWEN_CODE_MODEL_IDENTITY "
        "QWEN_CODE_NO_RELAUNCH QWEN_CODE_PRIVATE_* QWEN_CODE_PROJECT_DIR QWEN_CODE_PROMPT_ID "
        "QWEN_CODE_SESSION_ID QWEN_CODE_STARTUP_VERSION"
    ),
    account_variables=names("OPENAI_BASE_URL OPENAI_MODEL QWEN_HOME QWEN_MODEL QWEN_RUNTIME_DIR"),
    key_variables=names("BAILIAN_CODING_PLAN_API_KEY DASHSCOPE_API_KEY OPENAI_API_KEY"),
    project_files=ProjectFiles(
        settings=(".qwen/settings.json",),
        others=(
            *names("QWEN.md AGENTS.md .qwenignore .mcp.json .agents/skills"),
            *in_folder(".qwen", "QWEN.local.md .env agents commands hooks output-styles rules"),
            *in_folder(".qwen", "skills sandbox.Dockerfile sandbox.bashrc sandbox-macos-*.sb"),
        ),
        users=(".qwen/settings.json",),
    ),
    scripted_setup="forkmux_qwen.scripted:Setup",
)
