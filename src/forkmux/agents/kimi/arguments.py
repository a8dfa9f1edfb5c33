"""Kimi Code's command line."""

from forkmux.agents import names
from forkmux.agents.kit.flags import FlagTable
from forkmux.model.conversation import Permission

FLAGS = FlagTable(
    aliases={"-c": "--continue", "-m": "--model"}
    | dict.fromkeys(("-S", "-r", "--resume"), "--session")
    | dict.fromkeys(("-y", "--yes", "--auto-approve"), "--yolo"),
    values=names("--add-dir --agent --agent-file --model --output-format --skills-dir"),
    optional=("--session",),
    subcommands=names(
        "acp doctor export fork install-desktop login migrate provider rc remote server session "
        "update upgrade vis web"
    ),
    no_conversation=names("-h --help -V --version -p --prompt"),
    login=("login",),
    levels={Permission.READ_ONLY: ("--plan",), Permission.BYPASS: ("--auto",)},
    bypass="--auto",
    modes=("--yolo", "--plan"),
    overwritten=True,
)
