"""A part of a fork's work: some of its files, or some hunks of them."""

import os
from collections.abc import Sequence

from forkmux.core import App
from forkmux.core.worktrees.changes import Work
from forkmux.model import ForkmuxError, NamedTuple
from forkmux.model.changes import Change
from forkmux.model.diff.hunks import FileDiff, Hunk, Version, patched
from forkmux.model.text import listing
from forkmux.system.git import Git, diffs, snapshots
from forkmux.workflows.review import changesets
from forkmux.workflows.review.changesets import Changeset


class Part(NamedTuple):
    file: FileDiff
    hunks: Sequence[Hunk] | None = None  # in order; None for all of the file

    @property
    def change(self) -> Change:
        if self.hunks is None:
            return self.file.change
        signs = [line.sign for hunk in self.hunks for line in hunk.lines]
        return self.file.change._replace(added=signs.count("+"), deleted=signs.count("-"))


def some_hunks(file: FileDiff, places: set[int]) -> Part:
    """`places` count among its hunks. Only a file that is text on both sides can be divided."""
    hunks = file.hunks()
    if len(places) >= len(hunks) or not (file.old.is_regular and file.new.is_regular):
        return Part(file)
    return Part(file, [hunks[place] for place in sorted(places)])


def with_displaced(parts: Sequence[Part], files: Sequence[FileDiff]) -> list[Part]:
    """A file that takes the name of a folder needs that folder to go, and the other way round."""
    chosen = {part.file.path for part in parts}
    made = {part.file.path for part in parts if part.file.change.status != "deleted"}
    folders = {folder for path in made for folder in _folders_of(path)}
    displaced = [
        Part(file)
        for file in files
        if file.path not in chosen
        and (file.old_path in folders or not made.isdisjoint(_folders_of(file.old_path)))
    ]
    return with_displaced([*parts, *displaced], files) if displaced else list(parts)


def _folders_of(path: str) -> list[str]:
    return [path[:place] for place, sign in enumerate(path) if sign == "/"]


def tree_with(parts: Sequence[Part], work: Work) -> str:
    """What the work starts from, with these parts. They must still be as the user saw them."""
    git = work.checkouts.fork
    now = {file.path: file for file in diffs.by_file(git, work.merge_base, work.commit)}
    if stale := [file.path for file, _ in parts if not _is_same(file, now.get(file.path))]:
        cause = "Some of those files have changed since they were shown, so nothing was applied."
        raise ForkmuxError(cause, "Look at them again.", detail=listing(stale))
    return _tree(git, work.merge_base, parts)


def tree_with_paths(app: App, typed: Sequence[str], work: Work) -> str:
    """As `tree_with`, for the files that the user names."""
    checkouts, git = work.checkouts, work.checkouts.fork
    files = diffs.by_file(git, work.merge_base, work.commit)
    trees = work.merge_base, work.commit, work.commit
    whole = Changeset(checkouts.conversation, git, checkouts, *trees, files)
    return narrowed(whole, changesets.named(app, whole, typed)).tree


def narrowed(changeset: Changeset, files: Sequence[FileDiff]) -> Changeset:
    parts = with_displaced([Part(file) for file in files], changeset.files)
    tree, paths = _tree(changeset.git, changeset.base, parts), {file.path for file, _ in parts}
    return changeset._replace(tree=tree, files=[f for f in changeset.files if f.path in paths])


def _is_same(shown: FileDiff, now: FileDiff | None) -> bool:
    return now is not None and (now.change, now.old, now.new) == (
        shown.change,
        shown.old,
        shown.new,
    )


def _tree(git: Git, base: str, parts: Sequence[Part]) -> str:
    entries = []
    for part in parts:
        if part.file.change.status != "deleted":
            mode, blob = _version(git, part)
            entries.append(f"{mode} {blob}\t{part.file.path}")
    return snapshots.with_entries(git, base, [file.old_path for file, _ in parts], entries)


def _version(git: Git, part: Part) -> Version:
    if part.hunks is None:
        return part.file.new
    old = diffs.content(git, part.file.old.blob)
    assert old is not None
    content = os.fsencode(patched(old, part.hunks))
    blob = git.run("hash-object", "-w", "--no-filters", "--stdin", stdin=content)
    return Version(part.file.old.mode, blob)
