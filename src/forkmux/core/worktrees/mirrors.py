"""The worktree that stands here for one on a host. It has a branch and an index, and no files.

Each entry of its index is marked skip-worktree, so git takes the index for the files. Whatever
reads a fork's work then reads a mirror's as well, and nothing from a host is checked out.
"""

import json
import os
import zlib
from pathlib import Path

from forkmux.core import App
from forkmux.model import NamedTuple, names
from forkmux.model.conversation import Worktree
from forkmux.system import files, paths
from forkmux.system.git import Git, snapshots, worktrees

_RECORD = "forkmux-mirror.json"  # in its own git folder
_BACKUP = "kept"  # the fork's ref


class MadeHere(NamedTuple):
    """Commits that only this machine has, as from applying a part of the work."""

    tip: str
    on: str  # the host's HEAD at that time


class Mirrored(NamedTuple):
    """The host's worktree, as it was last pulled."""

    project: str  # the folder of the host's copy of the repository
    head: str
    tree: str
    tip: str  # of the branch here, as that pull left it
    made_here: tuple[MadeHere, ...] = ()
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
    from forkmux.model.hosts import records

    files.write(git.private / _RECORD, json.dumps(records.plain(mirrored)))


def project_of(app: App, git: Git) -> str:
    """A folder name that no other repository has, on this machine or another."""
    with app.lock("machine"):
        if not (file := paths.state_dir() / "machine-id").exists():
            files.write(file, files.new_id())
    key = zlib.crc32(file.read_bytes() + os.fsencode(git.common))
    name = names.name_from(worktrees.users_checkout(git).top.name, "project")
    return f"{name}-{key:08x}"


def begin(git: Git, project: str, commit: str) -> None:
    tree = git.tree(commit)
    show(git, tree)
    write(git, Mirrored(project, commit, tree, commit))


def back_up(git: Git, worktree: Worktree, tip: str) -> None:
    """Keep the record and the branch's `tip` in a commit, which `git worktree prune` leaves.

    Without them, the rest of a partial apply would pass for work that the parent has discarded.
    """
    from forkmux.model.hosts import records

    mirrored = read(git)._replace(conflicts=(), left_out=())
    parents = tip, mirrored.tip, mirrored.head, *(one.tip for one in mirrored.made_here)
    message = f"{worktree.branch}\n\n{json.dumps(records.plain(mirrored))}"
    git.set_ref(worktree.ref(_BACKUP), git.commit(mirrored.tree, parents, message))


def _backed_up(git: Git, worktree: Worktree) -> tuple[str, Mirrored] | None:
    """The tip of its branch, and its record."""
    from forkmux.model.hosts import records

    if (commit := git.resolve(worktree.ref(_BACKUP))) is None:
        return None
    *_, branch, record = git.lines("cat-file", "commit", commit)
    if branch != worktree.branch:  # it has the refs of one whose place it has taken
        return None
    return git.run("rev-parse", f"{commit}^"), records.typed(Mirrored, json.loads(record))


def make_again(app: App, parent: Git, worktree: Worktree) -> None:
    """For one whose folder has been deleted."""
    path, branch = Path(worktree.path), f"refs/heads/{worktree.branch}"
    with app.repository_lock(parent.common):
        private = parent.common / "worktrees" / path.name
        if path.exists() or not (base := parent.resolve(worktree.base)):
            return
        if (private / _RECORD).exists():
            path.mkdir(parents=True)
            (path / ".git").write_bytes(b"gitdir: " + os.fsencode(private) + b"\n")
            return
        last_tip, mirrored = _backed_up(parent, worktree) or (base, None)
        tip = parent.resolve(branch) or last_tip
        parent.set_ref(branch, None)
        git = worktrees.register(parent, path, worktree.branch, tip)
        if mirrored:
            show(git, mirrored.tree)
            write(git, mirrored)
        else:
            begin(git, project_of(app, parent), tip)


def show(git: Git, tree: str) -> None:
    """Have it stand for these files. The index changes whole or not at all."""
    draft = git.private / "forkmux-index"
    scratch = git.with_variables(GIT_INDEX_FILE=draft)
    for leftover in (draft, draft.with_suffix(".lock")):
        leftover.unlink(missing_ok=True)
    scratch.run(*snapshots.WHOLE, "read-tree", tree)
    listed = os.fsencode(scratch.run(*snapshots.WHOLE, "ls-files", "-z"))
    scratch.run(*snapshots.WHOLE, "update-index", "--skip-worktree", "-z", "--stdin", stdin=listed)
    os.replace(draft, git.private / "index")
