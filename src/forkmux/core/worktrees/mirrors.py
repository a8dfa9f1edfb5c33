"""The worktree that stands here for one on a host. It has a branch and an index, and no files.

Each entry of its index is marked skip-worktree, so git takes the index for the files. Whatever
reads a fork's work then reads a mirror's as well, and nothing from a host is checked out.
"""

import json
import os

from forkmux.model import NamedTuple
from forkmux.system import files
from forkmux.system.git import Git, snapshots

_RECORD = "forkmux-mirror.json"  # in its own git folder


class Mirrored(NamedTuple):
    """The host's worktree, as it was last pulled."""

    project: str  # the folder of the host's copy of the repository
    head: str
    tree: str
    pulled: float = 0
    is_between_turns: bool = False
    submodules: tuple[str, ...] = ()  # their commits
    conflicts: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()


def is_mirror(git: Git) -> bool:
    return (git.private / _RECORD).exists()


def read(git: Git) -> Mirrored:
    from forkmux.model.hosts import records

    return records.typed(Mirrored, json.loads((git.private / _RECORD).read_bytes()))


def write(git: Git, mirrored: Mirrored) -> None:
    files.write(git.private / _RECORD, json.dumps(mirrored._asdict()))


def show(git: Git, tree: str) -> None:
    """Have it stand for these files. The index changes whole or not at all."""
    draft = git.private / "forkmux-index"
    scratch = git.with_variables(GIT_INDEX_FILE=draft)
    for leftover in (draft, draft.with_suffix(".lock")):
        leftover.unlink(missing_ok=True)
    scratch.run(*snapshots.WHOLE, "read-tree", tree)
    names = scratch.attempt(*snapshots.WHOLE, "ls-files", "-z").output
    scratch.run(*snapshots.WHOLE, "update-index", "--skip-worktree", "-z", "--stdin", stdin=names)
    os.replace(draft, git.private / "index")
