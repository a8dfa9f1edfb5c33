"""Taking a checkpoint: the tree of HEAD, with each uncommitted file as it is on disk.

Apart from one `git status`, the work grows with the uncommitted files and not with the checkout.
"""

import os
import stat
import zlib
from collections.abc import Callable
from pathlib import Path

from forkmux.model import ForkmuxError, NamedTuple
from forkmux.model.checkpoints import Checkpoint
from forkmux.store.checkpoints.store import MEGABYTE, Store, now
from forkmux.store.config import Config
from forkmux.system import files
from forkmux.system.git import Git, objects
from forkmux.system.git.checkout import listed
from forkmux.system.git.status import Status

MOST_UNTRACKED = 10_000  # files. More are a folder of dependencies that should be ignored
_MOST_WRITTEN = 100  # files whose times are kept
_OWN_INDEX = (
    *("-c", "core.sparseCheckout=false", "-c", "core.fsmonitor=", "-c", "core.ignoreStat=false"),
    *("-c", "core.untrackedCache=false"),
)


class _Sorted(NamedTuple):
    kept: dict[str, os.stat_result]
    skipped: list[str]


def take(
    store: Store,
    git: Git,
    status: Status,
    config: Config,
    about: Checkpoint,
    when_read: Callable[[], None] = lambda: None,
) -> Checkpoint:
    """Store the files, and list them as `about` says. After `when_read` they may change again."""
    kept, skipped = _sort(git, status, config.checkpoint_file_megabytes * MEGABYTE)
    index = store.indexes / f"{zlib.crc32(os.fsencode(git.top)):08x}-{status.head}"
    # In the user's repository, for their filters and attributes, but with none of its objects.
    reader = git.with_variables(GIT_INDEX_FILE=index, GIT_OBJECT_DIRECTORY=store.objects)
    with store.lock():
        if not store.has_objects():
            store.create_objects(git)
        base = _tree_of(store, git, status.head) if status.head else None
        last_read = index.stat().st_mtime if index.exists() else 0
        if kept:
            _read_files(reader, index, status, list(kept))
        taken = about._replace(time=now(), head=status.head, skipped=tuple(skipped))
        with store.listing():
            when_read()
            tree = _tree(store, reader, base, status, list(kept))
            store.append(taken := taken._replace(tree=tree, written=_written(kept, last_read)))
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


def _read_files(reader: Git, index: Path, status: Status, paths: list[str]) -> None:
    """Into the store and our index, which spares git from reading those that it has read before."""
    Path(f"{index}.lock").unlink(missing_ok=True)  # left by a git that was killed
    update = *_OWN_INDEX, "update-index", "-z", "--replace"
    # git keeps a committed file's line endings, and its mode where the disk has none.
    known = _entries(reader) if status.committed and index.exists() else {}
    if new := [f"{entry}\t{path}" for path, entry in status.committed.items() if path not in known]:
        reader.run(*update, "--index-info", stdin=listed(new))
    reader.run(*update, "--add", "--remove", "--stdin", stdin=listed(paths))


def _tree(store: Store, reader: Git, base: str | None, status: Status, paths: list[str]) -> str:
    if base and not paths and not status.deleted:
        return base
    entries = _entries(reader) if paths else {}
    present = {path: entries[path] for path in paths if path in entries}
    gone = [*status.deleted, *(path for path in paths if path not in present)]
    return objects.tree_with(store.git(reader.environ), base, gone, present)


def _written(kept: dict[str, os.stat_result], since: float) -> dict[str, float]:
    times = sorted(((found.st_mtime, path) for path, found in kept.items()), reverse=True)
    return {path: round(time, 3) for time, path in times[:_MOST_WRITTEN] if time >= since}


def _entries(git: Git) -> dict[str, str]:
    lines = (line.partition(" 0\t") for line in git.fields(*_OWN_INDEX, "ls-files", "-z", "-s"))
    return {path: entry for entry, _, path in lines}
