"""How every git command of ours is started, and a `git status` that gets a head start."""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

OUR_EMAIL = "forkmux@localhost"
STATUS = (
    *("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"),
    *("--untracked-files=all", "--ignore-submodules=dirty"),
)
VARIABLES = {
    "GIT_OPTIONAL_LOCKS": "0",  # looking must not rewrite the user's index
    "GIT_TERMINAL_PROMPT": "0",
    **{f"GIT_{role}_NAME": "forkmux" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": OUR_EMAIL for role in ("AUTHOR", "COMMITTER")},
}
_SETTINGS = (
    "core.hooksPath=/dev/null",  # hooks are for the user's own commits and checkouts
    "core.quotePath=false",
    "core.safecrlf=false",
    "core.splitIndex=false",  # a scratch index would expire the real one's shared half
    "log.showSignature=false",
    "merge.directoryRenames=false",  # or a new file conflicts with a move of its neighbours
    "submodule.recurse=false",
)
# They aim git at another repository, or hold settings meant for someone else's git command.
_FOREIGN = {
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH"),
    *("GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_NO_REPLACE_OBJECTS", "GIT_REPLACE_REF_BASE"),
    *("GIT_NAMESPACE", "GIT_PREFIX", "GIT_INTERNAL_SUPER_PREFIX"),
    *(f"GIT_{kind}_PATHSPECS" for kind in ("LITERAL", "GLOB", "NOGLOB", "ICASE")),
    *("GIT_CONFIG", "GIT_CONFIG_PARAMETERS", "GIT_CONFIG_COUNT"),
}
_SIGKILL = 9  # `signal` is slow to import
_FOREIGN_SERIES = ("GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_")


def argv(arguments: "Sequence[str]") -> list[str]:
    return ["git", *(word for setting in _SETTINGS for word in ("-c", setting)), *arguments]


def users_own(environ: "Mapping[str, str]") -> dict[str, str]:
    """An environment in which git finds its repository from the folder that it runs in."""
    return {
        name: value
        for name, value in environ.items()
        if name not in _FOREIGN and not name.startswith(_FOREIGN_SERIES)
    }


def may_be_in_checkout(folder: str) -> bool:
    """Whether it, or a folder above it, has a `.git`."""
    folder = os.path.realpath(folder)
    while not os.path.exists(f"{folder}/.git") and folder != "/":
        folder = os.path.dirname(folder)
    return os.path.exists(f"{folder}/.git")


class EarlyStatus:
    """`STATUS` of the checkout around this process's folder. It runs while Python imports."""

    def __init__(self) -> None:
        self._reader, writer = os.pipe()
        streams = [
            (os.POSIX_SPAWN_DUP2, writer, 1),
            (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
        ]
        environ = users_own(os.environ) | VARIABLES
        self._pid = os.posix_spawnp("git", argv(STATUS), environ, file_actions=streams)
        self._is_running = True
        os.close(writer)

    def output(self) -> bytes | None:
        """None if it failed."""
        with open(self._reader, "rb") as pipe:
            printed = pipe.read()
        self._is_running = False
        return None if os.waitpid(self._pid, 0)[1] else printed

    def cancel(self) -> None:
        """So that it is not left as an orphan. It holds no lock."""
        if self._is_running:
            os.kill(self._pid, _SIGKILL)
            os.waitpid(self._pid, 0)
