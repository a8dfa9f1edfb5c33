"""What there is to review: a fork's own work, or else a checkout's uncommitted changes."""

import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from forkmux.core import App
from forkmux.core.worktrees import merging, notes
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
    return Changeset(conversation, git, checkouts, base, tree, commit, files)


def _checkout_of(app: App, conversation: Conversation) -> Git:
    folder = conversation.cwd
    if os.path.isdir(folder) and (git := checkout.containing(folder, app.environ)):
        return git
    cause = f"{conversation.name} works in {paths.short(folder)}, which is not in a git repository."
    hint = f"There is no diff to show. `{command('read', conversation)}` prints its answer."
    raise ForkmuxError(cause, hint)


def meanings(app: App, changeset: Changeset, typed: str) -> Iterator[str]:
    """What a path may be from the top: as seen from the caller's folder, and else as it stands."""
    tops = [changeset.git.top, *([changeset.checkouts.parent.top] if changeset.checkouts else [])]
    whole = Path(os.path.normpath(os.path.join(app.call.cwd, typed)))
    # Only the folders are resolved, since the file itself may be a link.
    for path in (whole, whole.parent.resolve() / whole.name):
        yield from (str(path.relative_to(top)) for top in tops if path.is_relative_to(top))
    plain = os.path.normpath(typed)
    if not os.path.isabs(plain) and not _means_here(Path(app.call.cwd).resolve(), tops, plain):
        yield plain


def _means_here(folder: Path, tops: Sequence[Path], typed: str) -> bool:
    """Whether a relative path can only be meant from the caller's folder, as `.` and `*.py` are."""
    first = typed.partition("/")[0]
    inside = [folder.relative_to(top) for top in tops if folder.is_relative_to(top)]
    if first == ".." or (inside and any(sign in first for sign in "*?[")):
        return True
    return any(os.path.lexists(top / place / first) for top in tops for place in inside)


def named(app: App, changeset: Changeset, typed: Sequence[str]) -> list[FileDiff]:
    """The changed files that these files, folders and patterns name. Each must name some."""
    chosen: set[str] = set()
    for word in typed:
        options = (_matching(changeset.files, path) for path in meanings(app, changeset, word))
        if not word or not (matched := next(filter(None, options), None)):
            cause = f"{changeset.conversation.name} has no change in {word[:200]!r}."
            listing = f"{command('review', changeset.conversation)} --list"
            raise UsageError(cause, f"`{listing}` lists its files.")
        chosen.update(file.path for file in matched)
    return [file for file in changeset.files if file.path in chosen]


def _matching(files: Sequence[FileDiff], wanted: str) -> list[FileDiff]:
    """A name such as [id].tsx is a pattern only if no file has it."""

    def is_inside(path: str) -> bool:
        return wanted in (".", path) or path.startswith(f"{wanted}/")

    exact = [file for file in files if is_inside(file.path) or is_inside(file.old_path)]
    return exact or [file for file in files if fnmatchcase(file.path, wanted)]
