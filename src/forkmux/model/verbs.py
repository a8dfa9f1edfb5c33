"""The names of the commands. They are here because a workspace may not take most of them."""

from forkmux.model.errors import UsageError

MCP_SERVER = "forkmux"  # the name under which agents know `forkmux mcp`
# As `forkmux --help` lists them. Each group is a package in cli/verbs, and each verb a module.
_LISTED = {
    "Start": "child branch fork new race run",
    "Attend": "inbox ls tree status search read send wait jump next",
    "Review": "review diff check dev exec path compare sync",
    "Go back": "log blame bisect rewind undo",
    "Go on": "continue usage restore brief digest",
    "Ship": "apply pick land return clean",
    "Tidy": "stop untie rename rm",
    "Set up": "setup init trust doctor update provider host workspace import mcp demo completion",
}
GROUPS = {group: verbs.split() for group, verbs in _LISTED.items()}
NAMES = tuple(verb for verbs in GROUPS.values() for verb in verbs)
# Workspaces may have had these names before the verbs did, so `forkmux NAME` still finds them.
_SHARED = (
    *("new", "init", "trust", "path", "exec", "check", "dev", "land", "clean"),
    *("inbox", "review", "log", "blame", "bisect", "rewind", "continue", "usage", "mcp", "host"),
)
# The words that `forkmux NAME` cannot take for a name.
RESERVED = (*(name for name in NAMES if name not in _SHARED), "help")
# What other tools call the same thing, for the hint after a word that is no command.
_OTHER_WORDS = {
    "list": "ls",
    "ps": "ls",
    "merge": "apply or land",
    "push": "land",
    "pr": "land",
    "delete": "rm",
    "remove": "rm",
    "prune": "clean",
    "kill": "stop",
    "close": "stop",
    "attach": "jump",
    "resume": "jump",
    "history": "log",
    "cost": "usage",
}


def meant_by(word: str) -> str | None:
    """A hint, if we have that command under another name."""
    return f"Did you mean {_OTHER_WORDS[word]}?" if word in _OTHER_WORDS else None


def require_unreserved(*words: str) -> None:
    if taken := set(words).intersection(RESERVED):
        raise UsageError(f"`forkmux {min(taken)}` is a command.", "Choose another name.")
