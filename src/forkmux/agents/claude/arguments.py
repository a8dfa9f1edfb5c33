"""Claude Code's command line: what opens a conversation, and what a fork must repeat."""

from collections.abc import Sequence

from forkmux.agents import names
from forkmux.agents.kit.flags import FlagTable
from forkmux.model.conversation import Permission, Settings

# A classifier approves commands in auto mode, and no other agent has the like. dontAsk refuses
# where the default would ask, and another agent can come no closer than to ask.
_PERMISSIONS = {
    "plan": Permission.READ_ONLY,
    "default": Permission.ASK,
    "dontAsk": Permission.ASK,
    "acceptEdits": Permission.EDIT,
    "auto": Permission.EDIT,
    "bypassPermissions": Permission.BYPASS,
}
_LISTS = names(
    "--add-dir --allowedTools --allowed-tools --disallowedTools --disallowed-tools --tools "
    "--mcp-config --betas"
)
_VALUES = names(
    "--agent --agents --append-system-prompt --append-system-prompt-file --system-prompt "
    "--system-prompt-file --system-prompt-snapshot --autocompact --effort --fallback-model "
    "--plugin-dir --plugin-url --setting-sources --settings"
)
_SWITCHES = names(
    "--allow-dangerously-skip-permissions --bare --restricted --safe-mode --strict-mcp-config "
    "--disable-slash-commands --chrome --no-chrome --verbose --brief --ide --ax-screen-reader"
)

FLAGS = FlagTable(
    aliases={"-c": "--continue", "-d": "--debug", "-r": "--resume", "-w": "--worktree"},
    values=_VALUES
    + names(
        "--model --permission-mode --session-id -n --name --prefill --debug-file --input-format "
        "--output-format --json-schema --max-budget-usd --max-turns"
    ),
    optional=names("--resume --debug --worktree --from-pr --remote-control --teleport"),
    lists=(*_LISTS, "--file"),
    subcommands=names(
        "accept-program agents attach auth auto-mode daemon doctor gateway import install kill "
        "logs mcp plugin plugins purge remote-control respawn rm setup-token stop ultrareview "
        "update upgrade"
    ),
    no_conversation=names(
        "-p --print -v --version -h --help --bg --background --desktop --cloud --tmux "
        "--bg-pty-host --bg-spare --chrome-native-host --claude-in-chrome-mcp"
    ),
    subcommand_after_dashes=True,
    login=("auth", "login"),
    # The first mode of each level.
    levels={level: ("--permission-mode", mode) for mode, level in reversed(_PERMISSIONS.items())},
    bypass="--dangerously-skip-permissions",
    modes=("--permission-mode",),
    grants=("--add-dir", "--allowedTools", "--allowed-tools"),
    repeated=_LISTS + _VALUES + _SWITCHES,
    last_wins=("--permission-mode", "--model"),
)


def viewed_job(arguments: Sequence[str]) -> str | None:
    """For a viewer of the daemon's jobs, the one that it opens with, or "" for their list."""
    match FLAGS.operands(arguments):
        case ["attach", job, *_]:
            return job
        case ["agents", *_]:
            return ""
    return None


def starting_mode(arguments: Sequence[str]) -> str | None:
    given = FLAGS.given(arguments)
    return "bypassPermissions" if FLAGS.bypass in given else given.get("--permission-mode")


def in_mode(mode: str) -> Settings:
    """Settings for one of Claude Code's modes. One that is not known here only reads."""
    mode = "default" if mode == "manual" else mode
    if mode not in _PERMISSIONS:
        return in_mode("plan")._replace(assumed=True)
    return Settings(permission=_PERMISSIONS[mode], mode=("--permission-mode", mode))
