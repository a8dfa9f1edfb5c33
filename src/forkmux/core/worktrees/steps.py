"""Making and removing a worktree."""

import errno
import os
import shutil
from contextlib import suppress
from pathlib import Path

from forkmux.core import App
from forkmux.core.project import supplied, supplying, trust
from forkmux.core.worktrees import merging, mirrors, notes, rule_files
from forkmux.model import ForkmuxError, NamedTuple, few
from forkmux.model.conversation import command
from forkmux.system import files, paths, processes
from forkmux.system.git import Git, checkout, snapshots, worktrees

_DRAFT = ".forkmux-moving"


class Made(NamedTuple):
    common: str
    path: str
    branch: str
    base: str
    maker: str = ""  # the identity of the process that makes it

    def reverse(self, app: App) -> None:
        path = Path(self.path)
        if self.maker != processes.myself().identity:
            self._save_later_work(app)
        _delete(app, path)
        if git := checkout.bare(self.common, app.environ):
            with app.repository_lock(self.common):
                files.remove(git.common / "worktrees" / path.name)
                worktrees.delete_branch(git, self.branch)
                git.set_ref(self.base, None)
                supplied.tidy_rules(app, git)
                worktrees.remove_home_if_empty(path.parent)

    def _save_later_work(self, app: App) -> None:
        """Its maker died, perhaps long ago, and someone may have worked in it since."""
        git = checkout.at(self.path, app.environ)
        if git is None or not (git.private / "index").exists():  # it never got its files
            return
        with suppress(ForkmuxError):  # a half-made submodule or filter
            if (work := merging.fork_now(app, git)) != git.resolve(self.base):
                place = paths.short(self.path)
                app.notice(f"The commit {work[:12]} has what was changed in {place}.")


class Removed(NamedTuple):
    """The files go into the commit `saved`. What no commit can hold is moved to the trash.

    That is the worktree's own git folder, with its index and any merge under way, and the
    `extras`: submodules, nested repositories, notes, and files that git would alter. Until the
    operation stands, the folder is only set aside, so that a rollback keeps ignored files too.
    """

    common: str
    path: str
    origin: str
    name: str  # of its folder under .git/worktrees
    branch: str
    tip: str | None
    base: str
    saved: str  # a ref
    has_files: bool  # False if the folder was already gone, or is no longer a worktree
    extras: list[str]
    subfolder: str = "."  # that its agent ran in

    def take(self, git: Git) -> None:
        trash = self._trash()
        trash.mkdir(parents=True, exist_ok=True)
        _move(self._private(), trash / "git")
        if self.has_files:
            Path(self.path).rename(self._aside())
        for number, extra in enumerate(self.extras):
            _move(self._aside() / extra, trash / str(number))
        worktrees.delete_branch(git, self.branch)

    def finish(self, app: App) -> None:
        # Under another name, so that what is set aside is always whole.
        deleted = Path(f"{self.path}.deleted")
        if self._aside().exists():
            deleted.mkdir(exist_ok=True)
            self._aside().rename(deleted / files.new_id())
        _delete(app, deleted)
        with app.repository_lock(self.common):
            worktrees.remove_home_if_empty(deleted.parent)
        if origin := checkout.at(self.origin, app.environ):
            notes.tidy_rules(app, origin)
            supplied.tidy_rules(app, origin)

    def check(self, app: App) -> None:
        if not checkout.bare(self.common, app.environ):
            cause = f"The repository {self.common}, which has the deleted work, is gone."
            raise ForkmuxError(cause, "Move it back, and try again.")
        for place in [Path(self.path), self._private()] if self.has_files else []:
            if os.path.lexists(place):
                raise _in_the_way(place)

    def reverse(self, app: App) -> None:
        git = checkout.bare(self.common, app.environ)
        if git is None:
            if self._aside().exists() and not os.path.lexists(self.path):
                self._aside().rename(self.path)
            return
        with app.repository_lock(self.common):
            if self.tip and not git.resolve(f"refs/heads/{self.branch}"):
                git.set_ref(f"refs/heads/{self.branch}", self.tip)
            if not self._private().exists():
                _move(self._trash() / "git", self._private())
            if self.has_files:
                self._bring_back_files(app, git._replace(private=self._private()))
            git.set_ref(self.saved, None)
            self._empty_trash(app)

    def expire(self, app: App) -> None:
        if git := checkout.bare(self.common, app.environ):
            with app.repository_lock(self.common):
                git.set_ref(self.saved, None)
                git.set_ref(self.base, None)
                for purpose in ("landed", "cleared", "offered", "kept"):
                    git.set_ref(self.base.removesuffix("base") + purpose, None)
                self._empty_trash(app)

    def _bring_back_files(self, app: App, git: Git) -> None:
        path, aside = Path(self.path), self._aside()
        was_deleted = not os.path.lexists(path) and not aside.exists()
        if not os.path.lexists(path):
            if was_deleted:
                self._unpack(app, git)
            self._bring_back_extras(aside)
            aside.rename(path)
        elif checkout.git_folder(path).resolve() == git.private.resolve():
            self._bring_back_extras(path)  # the first release moved them while it was in place
        else:
            raise _in_the_way(path)
        files.remove_what_we_may(self._unpacking())
        with suppress(FileNotFoundError):  # or its open conflicts would count as edited since
            os.utime(git.private / "MERGE_HEAD")
        own_notes = [extra for extra in self.extras if notes.is_note(path / extra)]
        notes.tidy_rules(app, git.with_files_in(path), adding=own_notes)
        supplied.tidy_rules(app, git)
        if was_deleted and not mirrors.is_mirror(git):
            self._supply_again(app)

    def _supply_again(self, app: App) -> None:
        git, origin = (checkout.at(top, app.environ) for top in (self.path, self.origin))
        if git is None or origin is None:
            return
        config = trust.config_if_trusted(app, origin)
        try:
            supplying.supply(app, config, origin, git)
        except ForkmuxError as error:  # its work is back, which is what matters
            app.warn(f"{error.cause} {error.detail}")
        fork = app.conversations.with_worktree(self.path)
        if fork and (config.setup or app.config.worktree_setup):
            again = f"{command('exec', fork)} --setup"
            app.notice(f"What the set-up had made for {fork.name} is gone. Run `{again}`.")

    def _bring_back_extras(self, folder: Path) -> None:
        for number, extra in enumerate(self.extras):
            _move(self._trash() / str(number), folder / extra)

    def _unpack(self, app: App, git: Git) -> None:
        folder = self._unpacking()
        files.remove_what_we_may(folder)
        folder.mkdir(parents=True)
        try:
            has_files = not mirrors.is_mirror(git)
            if has_files:
                snapshots.unpack(git, self.saved, folder)
            (folder / ".git").write_bytes(b"gitdir: " + os.fsencode(git.private) + b"\n")
            if has_files and (origin := checkout.at(self.origin, app.environ)):
                ignored = [*worktrees.included(origin)[0], *worktrees.needed_by_filters(origin)]
                worktrees.copy_ignored(origin, ignored, folder)
                rule_files.copy_missing(origin, folder, self.subfolder, Path(self.path))
            folder.rename(self._aside())
        finally:
            files.remove_what_we_may(folder)

    def _private(self) -> Path:
        return Path(self.common, "worktrees", self.name)

    def _trash(self) -> Path:
        return Path(self.common, "forkmux-removed", self.name)

    def _aside(self) -> Path:
        """The folder, whole but for its extras."""
        return Path(f"{self.path}.removed")

    def _unpacking(self) -> Path:
        return Path(f"{self.path}.moving")

    def _empty_trash(self, app: App) -> None:
        _delete(app, self._trash())
        with suppress(OSError):  # it holds others
            self._trash().parent.rmdir()


def _in_the_way(place: Path) -> ForkmuxError:
    return ForkmuxError(f"{place} is in the way of the deleted worktree.", "Move it away.")


def _delete(app: App, folder: Path) -> None:
    if left := files.remove_what_we_may(folder):
        app.warn(
            f"Could not delete {few([paths.short(path) for path in left], 3)}, which is another "
            f"user's or a mount. Nothing needs {paths.short(folder)}: delete it when you can."
        )


def _move(source: Path, target: Path) -> None:
    """If `source` is there. Across file systems, too, `target` appears whole or not at all."""
    draft, leaving = target.with_name(_DRAFT), source.with_name(_DRAFT)
    for unfinished in (draft, leaving):
        files.remove_what_we_may(unfinished)
    if not os.path.lexists(source):
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(source.parent, os.W_OK):  # some package managers make their folders read-only
        source.parent.chmod(0o700)
    files.remove_what_we_may(target)
    try:
        source.rename(target)
        return
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
    if source.is_dir():
        shutil.copytree(source, draft, symlinks=True)
    else:
        shutil.copy2(source, draft)
    draft.rename(target)
    files.remove_what_we_may(source.rename(leaving))
