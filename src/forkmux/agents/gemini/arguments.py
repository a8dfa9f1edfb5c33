"""Gemini CLI's command line: what opens a conversation, and what a fork must repeat."""

import os
from collections.abc import Sequence

from forkmux.agents import names
from forkmux.agents.kit.flags import FlagTable
from forkmux.model import Environ
from forkmux.model.conversation import Permission, Settings

MODES = {
    "plan": Permission.READ_ONLY,
    "default": Permission.ASK,
    "auto_edit": Permission.EDIT,
    "yolo": Permission.BYPASS,
}

# Among a conversation's options, these stand for the variable that it was started with.
TRUST_VARIABLE = "GEMINI_CLI_TRUST_WORKSPACE"
TRUSTING, UNTRUSTING = f"{TRUST_VARIABLE}=true", f"{TRUST_VARIABLE}=false"

_PATH_LISTS = ("--admin-policy", "--include-directories", "--policy")
_NAME_LISTS = ("--allowed-mcp-server-names", "--extensions")

FLAGS = FlagTable(
    aliases={
        "-d": "--debug",
        "-e": "--extensions",
        "-h": "--help",
        "-i": "--prompt-interactive",
        "-l": "--list-extensions",
        "-m": "--model",
        "-o": "--output-format",
        "-p": "--prompt",
        "-r": "--resume",
        "-s": "--sandbox",
        "-v": "--version",
        "-w": "--worktree",
        "-y": "--yolo",
    },
    values=_PATH_LISTS
    + _NAME_LISTS
    + names(
        "--allowed-tools --approval-mode --model --output-format --prompt --prompt-interactive "
        "--session-file --session-id"
    ),
    optional=("--delete-session", "--resume", "--worktree"),
    subcommands=names("extension extensions gemma hook hooks mcp model models skill skills"),
    no_conversation=names(
        "--acp --delete-session --experimental-acp --help --list-extensions --list-models "
        "--list-sessions --prompt --version"
    ),
    levels={level: (f"--approval-mode={mode}",) for mode, level in MODES.items()},
    bypass="--yolo",
    modes=("--approval-mode",),
    grants=("--allowed-tools", "--include-directories"),
    repeated=_NAME_LISTS + names("--no-sandbox --sandbox --screen-reader --skip-trust"),
    refused_with_bypass=("--approval-mode",),
)


def of_process(argv: Sequence[str]) -> Sequence[str]:
    """The arguments that follow node, its own flags and the script."""
    if not argv or not os.path.basename(argv[0]).startswith(("node", "bun")):
        return argv[1:]
    script = next((n for n, word in enumerate(argv) if n and not word.startswith("-")), len(argv))
    return argv[script + 1 :]


def session(arguments: Sequence[str]) -> str | None:
    """The conversation that they name. `--resume latest` and `--resume 3` name none."""
    given = FLAGS.given(arguments)
    resumed = given.get("--resume") or ""
    return given.get("--session-id") or (resumed if resumed.count("-") == 4 else None)


def starting_mode(arguments: Sequence[str]) -> str | None:
    given = FLAGS.given(arguments)
    mode = given.get("--approval-mode") or ("yolo" if "--yolo" in given else None)
    return mode if mode in MODES else None


def inherited(arguments: Sequence[str], cwd: str, mode: str, model: str | None) -> Settings:
    """What a fork repeats."""
    own_mode, options = [f"--approval-mode={mode}"], []
    for option in FLAGS.parse(arguments):
        if option.flag == "--allowed-tools":  # it widens, so it goes when the mode is narrowed
            own_mode.append(option.joined)
        elif option.flag in _PATH_LISTS and option.value:
            given = (os.path.expanduser(path.strip()) for path in option.value.split(","))
            options += [f"{option.flag}={os.path.join(cwd, path)}" for path in given]
        elif option.flag in FLAGS.repeated:
            options.append(option.joined)
    return Settings(model, MODES[mode], tuple(own_mode), tuple(options))


def with_trust_of(settings: Settings, environ: Environ) -> Settings:
    option = f"{TRUST_VARIABLE}={environ.get(TRUST_VARIABLE)}"
    return settings.adding(option) if option in (TRUSTING, UNTRUSTING) else settings
