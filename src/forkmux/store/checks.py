"""A fork's check: the command that its race gave it, its last result and its log.

They are kept in the worktree's own git folder, so they go and come back with it.
"""

import json
from pathlib import Path

from forkmux.model import NamedTuple
from forkmux.system import files
from forkmux.system.git import Git

_COMMAND, _RESULT, _LOG = "forkmux-check.sh", "forkmux-check.json", "forkmux-check.log"


class Check(NamedTuple):
    command: str
    tree: str  # the files that it ran on
    exit_code: int
    seconds: float
    timed_out: bool
    log: str

    @property
    def passed(self) -> bool:
        return self.exit_code == 0


def assign(git: Git, command: str) -> None:
    files.write(git.private / _COMMAND, command)


def command_of(git: Git) -> str | None:
    path = git.private / _COMMAND
    return path.read_bytes().decode() if path.exists() else None


def log_of(git: Git) -> Path:
    return git.private / _LOG


def last(git: Git) -> Check | None:
    try:
        return Check(**json.loads((git.private / _RESULT).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):  # a damaged one only costs another run
        return None


def remember(git: Git, check: Check) -> None:
    files.write(git.private / _RESULT, json.dumps(check._asdict()))


def forget(git: Git) -> None:
    (git.private / _RESULT).unlink(missing_ok=True)
