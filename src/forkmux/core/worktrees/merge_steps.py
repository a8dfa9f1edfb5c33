"""Bringing work from one checkout into another."""

import filecmp
import shutil
from pathlib import Path

from forkmux.core import App, journal
from forkmux.core.checkpoints import recording
from forkmux.core.delivery import idle
from forkmux.core.worktrees import merging, mirrors, notes
from forkmux.model import ForkmuxError, NamedTuple, NeedsUser, few
from forkmux.model.text import listing
from forkmux.system import files, paths
from forkmux.system.git import (
    Git,
    checkout,
    diffs,
    excludes,
    filters,
    merges,
    snapshots,
    submodules,
    writing,
)
from forkmux.system.git.objects import writing_to


def write_files(
    app: App, steps: journal.Steps, git: Git, before: str, after: str, source: Git | None
) -> "CommitsKept":
    """`before` and `after` are commits. `source` is the checkout that `after` has news from."""
    both = git.commit(f"{after}^{{tree}}", [before, after], "What is being written")
    kept = keep_commit(steps, git, both)
    with recording.arrival(app, git, source, has_files=not (source and mirrors.is_mirror(source))):
        write_plain_files(steps, git, before, after)
    # A tree has only a submodule's commit, so the next snapshot would take that change back.
    for entry in diffs.entries(git, before, after):
        if not entry.is_submodule:
            continue
        original = source and checkout.at(source.top / entry.path, git.environ)
        if inner := checkout.at(git.top / entry.path, git.environ):
            _switch(app, steps, inner, entry.object, original)
        elif original:
            submodules.add(git, entry.path, original, entry.object)
    return kept


def write_plain_files(
    steps: journal.Steps, git: Git, before: str, after: str, *, objects: Path | None = None
) -> None:
    """It leaves submodules as they are. `objects` has the commits, if the repository does not."""
    folder = paths.state_dir("originals") / files.new_id()
    elsewhere = str(objects) if objects else None
    steps.record(kept := OriginalsKept(str(git.top), before, str(folder), elsewhere))
    kept.take(git, after)
    steps.record(FilesMoved(str(git.top), before, after, elsewhere))
    writing.move(git, before, after)


def keep_commit(steps: journal.Steps, git: Git, commit: str) -> "CommitsKept":
    """Hold it by a ref for as long as the operation can be reversed."""
    steps.record(kept := CommitsKept(str(git.common), _new_undo_ref()))
    git.set_ref(kept.ref, commit)
    return kept


def _new_undo_ref() -> str:
    return f"refs/forkmux/undo/{files.new_id()}"


def _checkout(app: App, top: str, elsewhere: str | None) -> Git | None:
    git = checkout.at(top, app.environ)
    return writing_to(git, Path(elsewhere)) if git and elsewhere else git


def _switch(app: App, steps: journal.Steps, inner: Git, commit: str, original: Git | None) -> None:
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
    write_files(app, steps, inner, before, after, original)
    staged = inner.commit(snapshots.staged(inner) or inner.tree(head), [after], "What was staged")
    steps.record(moved := HeadMoved(str(inner.top), head, inner.branch(), commit, _new_undo_ref()))
    moved.take(inner, staged)


class CommitsKept(NamedTuple):
    """A ref that keeps the commits which a rollback needs from `git gc --prune=now`."""

    common: str
    ref: str

    def reverse(self, app: App) -> None:
        self.expire(app)

    def expire(self, app: App) -> None:
        git = checkout.bare(self.common, app.environ)
        if git and git.resolve(self.ref):  # a full disk may have kept it from being made
            git.set_ref(self.ref, None)


class CommitsReleased(NamedTuple):
    """That ref goes once the fork's base keeps them, and is back before `undo` moves the base."""

    common: str
    ref: str
    commit: str

    def take(self, git: Git) -> None:
        git.set_ref(self.ref, None)

    def reverse(self, app: App) -> None:
        git = checkout.bare(self.common, app.environ)
        if git and git.resolve(f"{self.commit}^{{commit}}"):
            git.set_ref(self.ref, self.commit)


class OriginalsKept(NamedTuple):
    """Exact copies of files about to be overwritten. A tree lacks their line endings and modes."""

    top: str
    before: str  # a commit of the files
    folder: str
    objects: str | None = None  # the folder that has that commit, if the repository does not

    def take(self, git: Git, after: str) -> None:
        for name in snapshots.plain_files(git, diffs.paths(git, self.before, after)):
            files.copy(git.top / name, Path(self.folder, name))
            shutil.copymode(git.top / name, Path(self.folder, name))

    def reverse(self, app: App) -> None:
        if git := _checkout(app, self.top, self.objects):
            with app.repository_lock(git.common):
                writing.settle(git)
                if names := self._inexactly_restored(app, git):
                    writing.copy_in(git, Path(self.folder), names)
        self.expire(app)

    def _inexactly_restored(self, app: App, git: Git) -> list[str]:
        """Files that are as they were for git, and not in every byte or in their mode."""
        folder = Path(self.folder)
        kept = [str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()]
        other = {n for n in snapshots.plain_files(git, kept) if _differ(folder / n, git.top / n)}
        if not other:
            return []
        edited = diffs.paths(git, self.before, notes.files_now(app, git, self.before))
        # An edit to what a filter strips does not show in a tree.
        return sorted(other.difference(edited, filters.filtered(git, other)))

    def expire(self, app: App) -> None:
        files.remove(Path(self.folder))


def _differ(one: Path, other: Path) -> bool:
    return one.stat().st_mode != other.stat().st_mode or not filecmp.cmp(one, other, shallow=False)


class FilesMoved(NamedTuple):
    """It is reversed by a merge, so edits made since then stay."""

    top: str
    before: str  # commits
    after: str
    objects: str | None = None  # for a rewind, the folder that has those commits

    def check(self, app: App) -> None:
        git = _checkout(app, self.top, self.objects)
        done = "rewound" if self.objects else "applied"
        if git is None:
            cause = f"{self.top}, where the work was {done}, has been moved or deleted."
            raise ForkmuxError(cause, "Move it back, and try again.")
        merging.require_settled(git, "the work cannot be taken out")
        idle.wait_for(app, idle.working_in(git.top), idle.TIMEOUT)
        now, back = self._way_back(app, git)
        if back.conflicts:
            cause = f"The {done} lines have been edited since, so nothing was undone."
            hint = "Take those edits out, and try again."
            raise NeedsUser(cause, hint, detail=listing(back.conflicts))
        merging.require_clear_way(app, git, now, back.tree)

    def reverse(self, app: App) -> None:
        git = _checkout(app, self.top, self.objects)
        if git is None:
            return
        with app.repository_lock(git.common):
            writing.settle(git)
            if self._is_as_before(git):  # which takes no room on a full disk to find out
                return
            now, back = self._way_back(app, git)
            merging.require_clear_way(app, git, now, back.tree)
            writing.move(git, now, back.tree)
            submodules.follow(git, now, back.tree)
        if back.conflicts:
            app.notice(f"Edited since, so left as they are: {few(back.conflicts)}.")

    def _is_as_before(self, git: Git) -> bool:
        entries = diffs.entries(git, self.before, self.after)
        has_submodule = any(entry.was_submodule or entry.is_submodule for entry in entries)
        return not has_submodule and not any(writing.differing(git, entries))

    def _way_back(self, app: App, git: Git) -> tuple[str, merges.Merged]:
        now = git.commit(notes.files_now(app, git, self.before, self.after), [], "The files now")
        return now, merges.trial(git, now, self.before, base=self.after)


class HeadMoved(NamedTuple):
    """A submodule's HEAD and index go to another commit. Its files have a step of their own."""

    top: str
    head: str  # before
    branch: str | None
    commit: str  # after
    ref: str  # a commit of the index as it was, which also keeps the files' commits from `git gc`

    def take(self, git: Git, staged: str) -> None:
        git.set_ref(self.ref, staged)
        # As `git checkout` does, keep what is staged if that is possible.
        if git.attempt("read-tree", "-m", "-i", self.head, self.commit, shielded=True).code:
            git.change("read-tree", "--reset", "-i", self.commit)
        submodules.set_head(git, self.commit, submodules.only_branch_at(git, self.commit))

    def reverse(self, app: App) -> None:
        git = checkout.at(self.top, app.environ)
        if git and git.resolve(self.ref) and git.resolve("HEAD") in (self.head, self.commit):
            submodules.set_head(git, self.head, self.branch)
            # By a merge, so that what has been staged since stays staged.
            now = git.commit(snapshots.staged(git) or git.tree(self.commit), [], "What is staged")
            back = merges.trial(git, now, git.run("rev-parse", self.ref), base=self.commit)
            git.change("read-tree", "--reset", "-i", back.tree)
        self.expire(app)

    def expire(self, app: App) -> None:
        if git := checkout.at(self.top, app.environ):
            git.set_ref(self.ref, None)


class Synced(NamedTuple):
    """The fork's branch, index and base take in a snapshot of the parent."""

    top: str
    base: str  # the ref
    old_base: str
    work: str  # the fork's HEAD before
    merge: str  # and after, if there was no conflict
    new_base: str | None = None  # by default, what was merged

    def complete(self, app: App) -> bool:
        """Once the fork has built on the merge, taking it out would count as the fork's work."""
        git = checkout.at(self.top, app.environ)
        if git is None or git.resolve("HEAD") in (None, self.work, self.merge):
            return False
        parent = git.resolve(f"{self.merge}^2")
        if parent is None or not git.contains("HEAD", parent):
            return False
        git.set_ref(self.base, self.new_base or parent)
        return True

    def reverse(self, app: App) -> None:
        if git := checkout.at(self.top, app.environ):
            with app.repository_lock(git.common):
                if git.resolve("HEAD") in (self.work, self.merge):
                    snapshots.reset(git, self.work)
                files.remove_drafts(git.private)  # of the files that mark a merge as open
                excludes.remove_drafts(git)  # of the rule for its note
                git.set_ref(self.base, self.old_base)


class NoteWritten(NamedTuple):
    path: str
    earlier: str | None  # the note that it replaces

    def reverse(self, app: App) -> None:
        path = Path(self.path)
        files.remove_drafts(path.parent)
        if notes.is_note(path):
            files.write(path, self.earlier) if self.earlier else path.unlink()


class Applied(NamedTuple):
    """The fork's base records that the parent has its work."""

    common: str
    origin: str
    branch: str
    base: str  # the ref
    old_base: str
    before: str  # the parent's files
    after: str

    def check(self, app: App) -> None:
        """After a sync that was cut, only the fork's host knows which base it has."""
        fork = app.conversations.with_base(self.base)
        if not (fork and fork.host and fork.worktree and app.conversations.get(fork.id)):
            return
        from forkmux.core.worktrees import pulling

        mirror, parent = (
            checkout.at(top, app.environ) for top in (fork.worktree.path, self.origin)
        )
        if mirror and parent and mirror.resolve(fork.worktree.ref(pulling.OFFERED)):
            pulling.pull_between_turns(app, fork, mirror, parent, idle.TIMEOUT)

    def reverse(self, app: App) -> None:
        git = checkout.bare(self.common, app.environ)
        if git is None:
            return
        owner = app.conversations.with_base(self.base)  # one that has moved has another branch
        branch = f"refs/heads/{owner.worktree.branch if owner and owner.worktree else self.branch}"
        with app.repository_lock(self.common):
            tip, base = git.resolve(branch), git.resolve(self.base)
            if tip and base and git.contains(tip, self.after):
                git.set_ref(self.base, self._without_the_work(git, branch, tip, base))
            elif base:
                git.set_ref(self.base, self.old_base)

    def _without_the_work(self, git: Git, branch: str, tip: str, base: str) -> str:
        """A base for a fork that has synced since: what it was given then, less its own work.

        With the old base, all that came in that sync would count as the fork's.
        """
        given = merges.merge_base(git, tip, base) or self.after
        tree = merges.trial(git, given, self.before, base=self.after).tree
        parent = checkout.at(self.origin, git.environ)
        head = parent and parent.resolve("HEAD")
        history = git.merge_bases(given, head) if head else []
        merge_base = git.commit(tree, [*history, self.old_base], merging.PARENT_SNAPSHOT)
        merge = git.commit(git.tree(tip), [tip, merge_base], "Take back the work that was applied")
        git.set_ref(branch, merge)
        return merge_base
