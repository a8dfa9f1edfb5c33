"""What there is to review: a fork's own work, or else a checkout's uncommitted changes."""

import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from forkmux.core import App
from forkmux.core.worktrees import merging, notes, typed_paths
from forkmux.core.worktrees.changes import Work, measured
from forkmux.core.worktrees.checkouts import Checkouts, checkouts_of
from forkmux.model import ForkmuxError, NamedTuple, UsageError
from forkmux.model.changes import Change
from forkmux.model.conversation import Conversation, command
from forkmux.model.diff.hunks import FileDiff, split_lines
from forkmux.system import paths
from forkmux.system.git import Git, checkout, diffs


class Changeset(NamedTuple):
    """The change from one tree to another. Paths start at the top of the checkout."""

    conversation: Conversation
    git: Git
    checkouts: Checkouts | None  # None for a conversation with no worktree
    base: str
    tree: str
    commit: str  # of `tree`
    files: list[FileDiff]
    read_at: float = 0  # when the reading of the checkout began

    @property
    def changes(self) -> list[Change]:
        return [file.change for file in self.files]

    def starting_at(self, base: str) -> "Changeset":
        return self._replace(base=base, files=diffs.by_file(self.git, base, self.tree))

    def lines(self, tree: str, path: str) -> list[str] | None:
        """None if that is no file."""
        text = diffs.content(self.git, f"{tree}:{path}")
        return None if text is None else split_lines(text)

    def work(self) -> Work | None:
        """All of a fork's work, with its strays and the like."""
        return measured(self.checkouts, self.commit) if self.checkouts else None

    def patch(self, *, binary: bool = False) -> str:
        return diffs.patch(self.git, self.base, self.tree, binary=binary)


def of(app: App, conversation: Conversation) -> Changeset:
    """As the files are now. Looking changes nothing."""
    read_at = time.time()
    if conversation.worktree:
        checkouts = checkouts_of(app, conversation)
        git = checkouts.fork
        commit = merging.fork_now(app, git)
        start = merging.merge_base_of(checkouts, commit)
    else:
        checkouts, git = None, _checkout_of(app, conversation)
        commit = git.commit(notes.files_now(app, git), [], "The files now")
        start = git.resolve("HEAD") or git.run("mktree")
    base, tree = git.lines("rev-parse", f"{start}^{{tree}}", f"{commit}^{{tree}}")
    files = diffs.by_file(git, base, tree)
    return Changeset(conversation, git, checkouts, base, tree, commit, files, read_at)


def _checkout_of(app: App, conversation: Conversation) -> Git:
    folder = conversation.cwd
    if os.path.isdir(folder) and (git := checkout.containing(folder, app.environ)):
        return git
    cause = f"{conversation.name} works in {paths.short(folder)}, which is not in a git repository."
    hint = f"There is no diff to show. `{command('read', conversation)}` prints its answer."
    raise ForkmuxError(cause, hint)


def meanings(app: App, changeset: Changeset, typed: str) -> Iterator[str]:
    return typed_paths.meanings(app.call.cwd, _tops(changeset), typed)


def named(app: App, changeset: Changeset, typed: Sequence[str]) -> list[FileDiff]:
    """The changed files that these files, folders and patterns name. Each must name some."""
    chosen: set[str] = set()
    for word in typed:
        matched = typed_paths.matching(app.call.cwd, _tops(changeset), word, changeset.changes)
        if not matched:
            cause = f"{changeset.conversation.name} has no change in {word[:200]!r}."
            listing = f"{command('review', changeset.conversation)} --list"
            raise UsageError(cause, f"`{listing}` lists its files.")
        chosen.update(change.path for change in matched)
    return [file for file in changeset.files if file.path in chosen]


def _tops(changeset: Changeset) -> list[Path]:
    return [changeset.git.top, *([changeset.checkouts.parent.top] if changeset.checkouts else [])]
