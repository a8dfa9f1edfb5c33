"""What the user has reviewed, and what has changed since.

Marking a file as viewed reviews that file, and sending comments reviews them all.
"""

import time
from itertools import groupby

from forkmux.core import App
from forkmux.model.diff.hunks import FileDiff
from forkmux.store import database
from forkmux.store.reviews import Mark, Marks
from forkmux.system.git import diffs, merges, patches, snapshots
from forkmux.workflows.review.changesets import Changeset

_EVERY_FILE = ""


def mark_viewed(app: App, whole: Changeset, file: FileDiff) -> None:
    _put(app, whole, file.path, " ".join(file.new))
    if file.old_path != file.path:
        _put(app, whole, file.old_path, "")


def unmark(app: App, whole: Changeset, file: FileDiff) -> None:
    """A review of an earlier version of the file still counts."""
    marks, key = Marks(app.database), whole.conversation.id
    marks.clear(key, file.path, " ".join(file.new))
    if file.old_path != file.path:
        marks.clear(key, file.old_path, "")


def mark_reviewed(app: App, whole: Changeset) -> None:
    _put(app, whole, _EVERY_FILE, "")


def _put(app: App, whole: Changeset, path: str, version: str) -> None:
    marks, key = Marks(app.database), whole.conversation.id
    with database.transaction(app.database):
        marks.clear(key, path, version)
        marks.add(Mark(key, path, time.time(), whole.base, whole.tree, version))


def viewed(app: App, changeset: Changeset) -> set[str]:
    """The paths that were marked, and have not changed since."""
    marked = {mark.path: mark.version for mark in Marks(app.database).of(changeset.conversation.id)}
    return {file.path for file in changeset.files if marked.get(file.path) == " ".join(file.new)}


def since_review(app: App, whole: Changeset) -> Changeset | None:
    """None if nothing has been reviewed. A file that never was shows all of its change."""
    marks = Marks(app.database).of(whole.conversation.id)
    last_whole = max((n for n, mark in enumerate(marks) if mark.path == _EVERY_FILE), default=0)
    tree = None
    for (base, reviewed), together in groupby(marks[last_whole:], lambda m: (m.base, m.tree)):
        if (carried := _carried(whole, base, reviewed)) is None:
            continue
        paths = [mark.path for mark in together]
        if _EVERY_FILE in paths:
            tree = carried
        else:
            tree = snapshots.with_paths_from(whole.git, tree or whole.base, carried, paths)
    return whole.starting_at(tree) if tree else None


def has_news(app: App, whole: Changeset, since: Changeset) -> bool:
    """Whether something that was reviewed has changed, in the work that is still under way."""
    marks = Marks(app.database).of(whole.conversation.id)
    # Without a worktree, a commit ends one piece of work and begins another.
    paths = {mark.path for mark in marks if whole.checkouts or mark.base == whole.base}
    return any(_EVERY_FILE in paths or file.old_path in paths for file in since.files)


def _carried(whole: Changeset, base: str, reviewed: str) -> str | None:
    """The reviewed files, with what a sync or a commit has brought since. None after a `git gc`."""
    git = whole.git
    if not diffs.has_trees(git, base, reviewed):
        return None
    if base == whole.base:
        return reviewed
    old, ours, new = (patches.as_commit(git, tree) for tree in (base, reviewed, whole.base))
    merged = merges.trial(git, ours, new, base=old, theirs_win=True)
    # A file that one side deleted is as it was reviewed, which is of no use once it has gone in.
    settled = set(merged.conflicts) - {path for f in whole.files for path in (f.path, f.old_path)}
    return snapshots.with_paths_from(git, merged.tree, whole.base, settled)
