"""Codex's command line."""

from collections.abc import Container, Iterable, Sequence

from forkmux.agents import names
from forkmux.agents.kit.flags import FlagTable, Option, split_command

BYPASS = "--dangerously-bypass-approvals-and-sandbox"
# What every subcommand takes. Any of them makes a conversation do without the daemon.
CONFIG_FLAGS = ("--config", "--enable", "--disable")
# Flags and config keys that choose the mode, besides BYPASS. Codex refuses some of them together.
_MODES = names(
    "--sandbox --ask-for-approval --approve-for-me --full-auto sandbox_mode default_permissions "
    "approval_policy approvals_reviewer sandbox_workspace_write.network_access"
)
_VALUES = CONFIG_FLAGS + names(
    "--add-dir --ask-for-approval --cd --env --image --local-provider --model --profile --remote "
    "--remote-auth-token-env --sandbox"
)
_REPEATED = CONFIG_FLAGS + names(
    "--add-dir --local-provider --no-alt-screen --oss --profile --search --strict-config"
)

FLAGS = FlagTable(
    aliases={
        "-a": "--ask-for-approval",
        "-C": "--cd",
        "-c": "--config",
        "-h": "--help",
        "-i": "--image",
        "-m": "--model",
        "-p": "--profile",
        "-s": "--sandbox",
        "-V": "--version",
        "--yolo": BYPASS,
    },
    values=_VALUES,
    subcommands=names(
        "app app-server archive completion debug delete doctor e exec exec-server execpolicy "
        "features help login logout mcp migrate-nfs-db migrate-rollouts plugin queue "
        "remote-control review sandbox unarchive update"
    ),
    conversation_only=(*_VALUES, *_REPEATED, *_MODES, BYPASS, "--no-daemon"),
    login=("login",),
    bypass=BYPASS,
    modes=_MODES,
    repeated=_REPEATED,
    last_wins=("--sandbox", "--ask-for-approval", "--model"),
    refused_with_bypass=("--sandbox", "--ask-for-approval"),
    resume_command="resume",
)


def value(arguments: Sequence[Option], key: str) -> str | None:
    return next((argument.value for argument in reversed(arguments) if argument.key == key), None)


def has(arguments: Iterable[Option], keys: Container[str | None]) -> bool:
    return any(argument.key in keys or argument.flag in keys for argument in arguments)


def split(command: Sequence[str]) -> tuple[Sequence[str], list[Option]]:
    """The program, and the options that a provider's command or a process gives it."""
    program, words = split_command(command, "codex")
    return program, FLAGS.parse(words)


def subcommand(command: Sequence[str], *words: str, options: Sequence[str] = ()) -> list[str]:
    """With as much of the command's own options, and of `options`, as a subcommand takes."""
    program, given = split(command)
    config = (option for option in given + FLAGS.parse(options) if option.flag in CONFIG_FLAGS)
    return [*program, *FLAGS.words(config), *words]
