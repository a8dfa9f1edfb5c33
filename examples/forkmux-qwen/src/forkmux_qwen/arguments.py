"""Qwen Code's command line and its approval modes."""

from collections.abc import Sequence
from itertools import dropwhile

from forkmux.agents import Part, names, parts
from forkmux.agents.kit.flags import FlagTable
from forkmux.model.conversation import Permission, Settings
from forkmux.system.processes import Process

LEVELS = {
    "plan": Permission.READ_ONLY,
    "default": Permission.ASK,
    "auto-edit": Permission.EDIT,
    "auto": Permission.EDIT,  # a second model approves what it finds safe
    "yolo": Permission.BYPASS,
}
_ENDPOINT = names("--auth-type --openai-base-url --openai-api-key")
_SWITCHES = names("--bare --safe-mode --sandbox")
_LISTS = names(
    "--allowed-mcp-server-names --core-tools --disabled-slash-commands --exclude-tools --extensions"
)
_VALUES = names(
    "--append-system-prompt --max-session-turns --max-subagent-depth --output-style --proxy "
    "--sandbox-image --system-prompt"
)
_GRANTS = names("--allowed-tools --include-directories")

FLAGS = FlagTable(
    aliases={
        "--add-dir": "--include-directories",
        "-e": "--extensions",
        "-i": "--prompt-interactive",
        "-m": "--model",
        "-p": "--prompt",
        "-r": "--resume",
        "-s": "--sandbox",
        "-y": "--yolo",
    },
    values=(
        *_ENDPOINT,
        *_VALUES,
        *names("--approval-mode --mcp-config --model --prompt --prompt-interactive --session-id"),
    ),
    optional=("--resume", "--worktree"),
    lists=(*_LISTS, *_GRANTS, "--fallback-model"),
    subcommands=names(
        "auth board channel extensions hooks mcp review sandbox serve sessions update"
    ),
    no_conversation=names("-h --help -v --version -l --list-extensions --acp --prompt"),
    levels={
        level: (f"--approval-mode={mode}",) for mode, level in LEVELS.items() if mode != "auto"
    },
    bypass="--yolo",
    modes=("--approval-mode",),
    grants=_GRANTS,
    repeated=(*_ENDPOINT, *_SWITCHES, *_LISTS, *_VALUES),
)


def of_process(process: Process) -> list[str]:
    """The words after `node`, its own flags and the script."""
    return list(dropwhile(lambda word: word.startswith("-"), process.argv[1:]))[1:]


def in_mode(mode: str) -> Settings:
    return Settings(permission=LEVELS[mode], mode=(f"--approval-mode={mode}",))


def inherited(argv: Sequence[str]) -> tuple[str, ...]:
    """A fork gets its parent's restrictions and endpoint, and none of its grants."""
    return tuple(option.joined for option in FLAGS.parse(argv) if option.flag in FLAGS.repeated)


class Rules(Part, parts.Rules):
    def with_limits_of(self, settings: Settings, other: Settings) -> Settings:
        # Two lists of what is allowed would add up, so only one is kept.
        lacking = [flag for flag in (*_SWITCHES, *_LISTS) if not settings.given(flag)]
        return settings.adding(*other.given(*lacking, "--exclude-tools"))

    def for_other_provider(self, settings: Settings) -> Settings:
        return settings.without(*_ENDPOINT)._replace(model=None)
