"""Files that only enter or leave the checkpoints, which is no change to them.

That happens when an ignore rule comes or goes, or an untracked file passes the size limit.
"""

from collections.abc import Sequence

from forkmux.model.changes import Change
from forkmux.model.checkpoints import Checkpoint
from forkmux.system.git import Git, snapshots


def among(git: Git, before: Checkpoint, after: Checkpoint, changes: Sequence[Change]) -> set[str]:
    """`git` is the store, and `changes` are those from one checkpoint to the other."""
    has_new_rules = any(change.path.rpartition("/")[2] == ".gitignore" for change in changes)
    if not (has_new_rules or before.skipped or after.skipped):
        return set()

    def hidden_from(checkpoint: Checkpoint, paths: list[str]) -> set[str]:
        folders = tuple(path for path in checkpoint.skipped if path.endswith("/"))
        found = {path for path in paths if path in checkpoint.skipped or path.startswith(folders)}
        if has_new_rules:
            found.update(snapshots.ignored_under(git, checkpoint.tree or "", paths))
        return found

    added = [change.path for change in changes if change.status in ("added", "renamed")]
    is_new = {path for path, time in after.written.items() if time > before.time - 0.01}
    deleted = [change.path for change in changes if change.status == "deleted"]
    deleted += [change.renamed_from for change in changes if change.renamed_from]
    ignored_until_now = hidden_from(before, added) - (is_new - {*before.skipped})
    return ignored_until_now | hidden_from(after, deleted)
