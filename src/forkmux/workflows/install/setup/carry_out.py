"""Making the changes of a plan: all of them, or after a crash none."""

import itertools
import os
import shutil
from contextlib import suppress
from pathlib import Path

from forkmux.core import App, journal
from forkmux.core.attention import seen
from forkmux.core.runs import mode_watch
from forkmux.model import ForkmuxError, NamedTuple
from forkmux.model.formats.splice import splice
from forkmux.store import setup_record
from forkmux.system import files, paths, programs
from forkmux.system.editing import dotfiles, rewriting
from forkmux.workflows.install.setup import tmux_block
from forkmux.workflows.install.setup.plan import Plan
from forkmux.workflows.install.setup.revision import Revision

_AS_TEXT = "latin-1"  # any bytes, as a JSON string


def needs_reload(app: App, plan: Plan) -> bool:
    """Whether a running tmux server is behind what the plan puts in tmux.conf."""
    if not (plan.tmux or plan.uninstall) or not programs.which("tmux") or not app.tmux.sessions():
        return False
    return plan.touches_tmux or not tmux_block.is_loaded(app.tmux, plan.tmux)


def carry_out(app: App, plan: Plan) -> None:
    reload = needs_reload(app, plan)
    summary = "the uninstall" if plan.uninstall else "the set-up"
    with app.lock("setup"):
        _require_unchanged(plan)
        with journal.begin(app, "setup", summary) as steps:
            made = [folder for revision in plan.changes for folder in _revise(steps, revision)]
            record = plan.record._replace(folders=tuple(sorted({*plan.record.folders, *made})))
            finished = plan.uninstall and not record.receipts
            path = setup_record.path()
            before = path.read_bytes() if plan.previous else None
            _rewrite(steps, path, before, None if finished else setup_record.encode(record), 0o600)
        for folder in reversed(record.folders):
            with suppress(OSError):  # still in use, by us or by someone else
                os.rmdir(folder)
    if plan.tmux:
        paths.state_dir(seen.FOLDER)
    if reload:
        tmux_block.load(app.tmux, plan.tmux)
    if plan.uninstall:
        mode_watch.end_all(app)
        shutil.rmtree(seen.folder(), ignore_errors=True)


def _require_unchanged(plan: Plan) -> None:
    changed = [r.file.path for r in plan.changes if dotfiles.read(r.file.path) != r.file]
    if changed or setup_record.load() != plan.previous:
        name = paths.short(changed[0]) if changed else "The set-up"
        raise ForkmuxError(f"{name} changed in the meantime.", "Run this again.")


def _revise(steps: journal.Steps, revision: Revision) -> list[str]:
    """Returns the folders that had to be made."""
    path = Path(os.path.realpath(revision.file.path))
    missing = [str(folder) for folder in reversed(path.parents) if not folder.exists()]
    for folder in missing:
        steps.record(MakeFolder(folder))
        os.mkdir(folder)
    # One edit at a time, so that the journal holds our own text and none that lies between.
    contents = [None if text is None else revision.file.encode(text) for text in revision.texts]
    for before, after in itertools.pairwise(contents):
        _rewrite(steps, path, before, after, 0o666)
    return missing


def _rewrite(
    steps: journal.Steps, path: Path, before: bytes | None, after: bytes | None, mode: int
) -> None:
    if before != after:
        steps.record(Rewrite.between(path, before, after))
        if after is None:
            path.unlink()
        else:
            rewriting.write(path, after, mode)


class Rewrite(NamedTuple):
    """Only the part that differs is kept, because the rest of a dotfile may hold secrets."""

    path: str
    start: int
    old: str | None  # None if there was no file
    new: str
    before: str  # digests of the whole file
    after: str
    mode: int

    @classmethod
    def between(cls, path: Path, before: bytes | None, after: bytes | None) -> "Rewrite":
        start, old, new = splice((before or b"").decode(_AS_TEXT), (after or b"").decode(_AS_TEXT))
        mode = 0o666 if before is None else path.stat().st_mode & 0o777
        digests = _digest(before), _digest(after)
        return cls(str(path), start, None if before is None else old, new, *digests, mode)

    def reverse(self, app: App) -> None:
        path = Path(self.path)
        rewriting.recover(app.notice)
        files.remove_drafts(path.parent)
        now = path.read_bytes() if path.exists() else None
        if _digest(now) == self.before:
            return
        if _digest(now) != self.after:
            app.notice(f"{paths.short(path)} has been edited since, so it stays as it is.")
        elif self.old is None:
            path.unlink()
        else:
            data, end = now or b"", self.start + len(self.new)
            restored = data[: self.start] + self.old.encode(_AS_TEXT) + data[end:]
            rewriting.write(path, restored, self.mode)


class MakeFolder(NamedTuple):
    path: str

    def reverse(self, app: App) -> None:
        with suppress(OSError):  # never made, or no longer empty
            os.rmdir(self.path)


def _digest(data: bytes | None) -> str:
    return "" if data is None else files.sha256(data)
