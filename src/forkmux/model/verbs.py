"""The names of the commands. They are here because no workspace may take one."""

from forkmux.model.errors import UsageError

# As `forkmux --help` lists them. Each group is a package in cli/verbs, and each verb a module.
_LISTED = {
    "Start": "child branch fork race run",
    "Attend": "ls tree status search read send wait jump next",
    "Review": "diff compare sync",
    "Go back": "undo",
    "Go on": "restore brief digest",
    "Ship": "apply pick return",
    "Tidy": "stop untie rename rm",
    "Set up": "setup doctor update provider workspace import demo completion",
}
GROUPS = {group: verbs.split() for group, verbs in _LISTED.items()}
NAMES = tuple(verb for verbs in GROUPS.values() for verb in verbs)
RESERVED = (*NAMES, "help")  # the words that `forkmux NAME` cannot take for a name


def require_unreserved(*words: str) -> None:
    if taken := set(words).intersection(RESERVED):
        raise UsageError(f"`forkmux {min(taken)}` is a command.", "Choose another name.")
