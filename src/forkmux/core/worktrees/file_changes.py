"""Writing a merge into a checkout and its submodules, as steps of an operation."""

from forkmux.core import App
from forkmux.core.journal import Steps
from forkmux.core.worktrees import merging
from forkmux.core.worktrees.merge_steps import FilesMoved, HeadMoved, OriginalsKept
from forkmux.model import NeedsUser
from forkmux.model.text import listing
from forkmux.system import files, paths
from forkmux.system.git import Git, checkout, diffs, snapshots, submodules, writing


def write(app: App, steps: Steps, git: Git, before: str, after: str, source: Git | None) -> None:
    """`before` and `after` are commits. `source` is the checkout that `after` has news from."""
    folder = paths.state_dir("originals") / files.new_id()
    steps.record(kept := OriginalsKept(str(git.top), before, str(folder)))
    kept.take(git, after)
    steps.record(FilesMoved(str(git.top), before, after))
    writing.move(git, before, after)
    # A tree has only a submodule's commit, so the next snapshot would take that change back.
    for entry in diffs.entries(git, before, after):
        if not entry.is_submodule:
            continue
        original = source and checkout.at(source.top / entry.path, git.environ)
        if inner := checkout.at(git.top / entry.path, git.environ):
            _switch(app, steps, inner, entry.object, original)
        elif original:
            submodules.add(git, entry.path, original, entry.object)


def _switch(app: App, steps: Steps, inner: Git, commit: str, original: Git | None) -> None:
    """Check out another commit in a submodule, and keep its uncommitted edits."""
    merging.require_settled(inner, "that submodule cannot move to its new commit")
    if original:
        submodules.fetch(inner, original, commit)
    head = inner.run("rev-parse", "HEAD")
    before = inner.commit(snapshots.take(inner), [head], "The submodule's files")
    merged = submodules.files_at(inner, before, commit)
    if merged.conflicts:
        raise NeedsUser(
            f"Uncommitted edits in the submodule {paths.short(inner.top)} conflict with its new "
            "commit, so nothing was changed.",
            "Commit or stash them there, and try again.",
            detail=listing(merged.conflicts),
        )
    merging.require_clear_way(app, inner, before, merged.tree)
    after = inner.commit(merged.tree, [before, commit], "The submodule's new files")
    write(app, steps, inner, before, after, original)
    staged = inner.commit(snapshots.staged(inner) or inner.tree(head), [after], "What was staged")
    ref = f"refs/forkmux/undo/{files.new_id()}"
    steps.record(moved := HeadMoved(str(inner.top), head, inner.branch(), commit, ref))
    moved.take(inner, staged)
