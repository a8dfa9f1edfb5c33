"""Taking a checkpoint: the tree of HEAD, with each uncommitted file as it is on disk.

Apart from one `git status`, the work grows with the uncommitted files and not with the checkout.
"""

import os
import stat
import zlib
from pathlib import Path

from forkmux.model import ForkmuxError, NamedTuple
from forkmux.model.checkpoints import Checkpoint
from forkmux.store.checkpoints.store import Store, now
from forkmux.store.config import Config
from forkmux.system import files
from forkmux.system.git import Git, objects
from forkmux.system.git.checkout import listed
from forkmux.system.git.status import Status

MEGABYTE = 1_000_000
MOST_UNTRACKED = 10_000  # files. More are a folder of dependencies that should be ignored
_MOST_WRITTEN = 100  # files whose times are kept
_OWN_INDEX = (
    *("-c", "core.sparseCheckout=false", "-c", "core.fsmonitor=", "-c", "core.ignoreStat=false"),
    *("-c", "core.untrackedCache=false"),
)


class _Sorted(NamedTuple):
    kept: dict[str, os.stat_result]
    skipped: list[str]


def take(store: Store, git: Git, status: Status, config: Config, about: Checkpoint) -> Checkpoint:
    """Store the files, and list them as `about` says."""
    kept, skipped = _sort(git, status, config.checkpoint_file_megabytes * MEGABYTE)
    index = store.indexes / f"{zlib.crc32(os.fsencode(git.top)):08x}-{status.head}"
    with store.lock():
        if not store.has_objects():
            store.create_objects(git)
        base = _tree_of(store, git, status.head) if status.head else None
        last = index.stat().st_mtime if index.exists() else 0
        fresh = {path: found for path, found in kept.items() if found.st_mtime >= last}
        entries = _store_files(store, git, index, status, list(kept)) if kept else {}
        gone = [*status.deleted, *(path for path in kept if path not in entries)]
        is_clean = base and not gone and not entries
        tree = base if is_clean else objects.tree_with(store.git(git.environ), base, gone, entries)
        newest = sorted(fresh, key=lambda path: -fresh[path].st_mtime)[:_MOST_WRITTEN]
        taken = about._replace(
            time=now(),
            tree=tree,
            head=status.head,
            skipped=tuple(skipped),
            written={path: round(fresh[path].st_mtime, 3) for path in newest},
        )
        store.append(taken)
        added = sum(found.st_size for found in fresh.values()) / MEGABYTE
        store.set_unpacked(store.unpacked() + 1 + added)
    return taken


def _sort(git: Git, status: Status, largest: float) -> _Sorted:
    if len(status.untracked) > MOST_UNTRACKED:
        cause = f"There are over {MOST_UNTRACKED:,} untracked files."
        raise ForkmuxError(cause, "Have git ignore those that are not your work.")
    kept, skipped, untracked = {}, [], set(status.untracked)
    for path in (*status.edited, *status.untracked):
        place = f"{git.top}/{path}"
        try:
            found = os.lstat(place)
        except (FileNotFoundError, NotADirectoryError):
            continue  # it was deleted a moment ago, which the next checkpoint will show
        is_unreadable = stat.S_ISREG(found.st_mode) and not os.access(place, os.R_OK)
        if path.endswith("/") or is_unreadable or (path in untracked and found.st_size > largest):
            skipped.append(path)
        else:
            kept[path] = found
    return _Sorted(kept, skipped)


def _tree_of(store: Store, git: Git, head: str) -> str:
    """The tree of a commit of the user's. The first time, what the store lacks of it is copied."""
    marker = store.heads / head
    if marker.exists() and (tree := marker.read_text()):
        return tree
    tree = git.tree(head)
    latest = sorted(store.heads.glob("[!.]*"), key=os.path.getmtime)[-1:]
    known = filter(None, (path.read_text() for path in latest))
    reader = objects.borrowing(store.git(git.environ), git.common / "objects")
    objects.pack(reader, [tree], known, store.objects / "pack", "--window=0")
    files.write(marker, tree)
    return tree


def _store_files(
    store: Store, git: Git, index: Path, status: Status, paths: list[str]
) -> dict[str, str]:
    """Each one's mode and blob. Our index spares git from reading those that it has read before."""
    Path(f"{index}.lock").unlink(missing_ok=True)  # left by a git that was killed
    # In the user's repository, for their filters and attributes, but with none of its objects.
    own = git.with_variables(GIT_INDEX_FILE=index, GIT_OBJECT_DIRECTORY=store.objects)
    update = *_OWN_INDEX, "update-index", "-z", "--replace"
    # git keeps a committed file's line endings, and its mode where the disk has none.
    known = _entries(own) if status.committed and index.exists() else {}
    if new := [f"{entry}\t{path}" for path, entry in status.committed.items() if path not in known]:
        own.run(*update, "--index-info", stdin=listed(new))
    own.run(*update, "--add", "--remove", "--stdin", stdin=listed(paths))
    entries = _entries(own)
    return {path: entries[path] for path in paths if path in entries}


def _entries(git: Git) -> dict[str, str]:
    lines = (line.partition(" 0\t") for line in git.fields(*_OWN_INDEX, "ls-files", "-z", "-s"))
    return {path: entry for entry, _, path in lines}
