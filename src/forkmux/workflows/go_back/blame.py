"""Which turn wrote a line.

`git blame` follows it through a checkout's checkpoints. Where it appears with no turn at work, or
comes with commits, it is looked for in the earlier checkpoints of every checkout.
"""

import os
import re
import tempfile
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path

from forkmux.core import App
from forkmux.core.checkpoints import hints, recording, unseen
from forkmux.model import ForkmuxError, NamedTuple, NotFound, UsageError, counted
from forkmux.model.checkpoints import Checkpoint, Moment, lines
from forkmux.model.diff.hunks import split_lines
from forkmux.store.checkpoints import store as stores
from forkmux.system import paths
from forkmux.system.git import Git, blames, checkout, diffs, objects
from forkmux.workflows.go_back import authors
from forkmux.workflows.go_back.authors import Author

_MOST_VERSIONS = 300  # of a file, in which a line is looked for


class Origin(StrEnum):
    TURN = "turn"
    BETWEEN_TURNS = "between-turns"
    COMMIT = "commit"  # it came with a pull, a merge or a switch of branches
    HOST = "host"  # it was applied from a fork on another machine, which has those checkpoints
    OLDER = "older"  # than the checkpoints


class Verdict(NamedTuple):
    path: str  # from the top of the checkout
    line: int
    text: str
    origin: Origin
    authors: list[Author]  # the likeliest first
    by_likeness: bool = False  # one step of its way was told only by the line's text
    time: float | None = None  # when it was first seen


class _Place(NamedTuple):
    checkpoint: Checkpoint
    path: str
    line: int
    by_likeness: bool = False


def locate(app: App, typed: str) -> tuple[Git, str, int]:
    """Read PATH:LINE. A column or more text may follow, as compilers and grep print it."""
    given = re.match(r"(?s)(.+):(\d{1,9})\Z", typed)
    if not given or not os.path.isfile(os.path.join(app.call.cwd, given[1])):
        given = re.match(r"(?s)(.+?):(\d{1,9})(?::.*)?\Z", typed)
    if not given or not int(given[2]):
        raise UsageError(f"{typed[:200]!r} is not PATH:LINE.", "Give one such as src/upload.py:88.")
    whole = Path(os.path.realpath(os.path.join(app.call.cwd, os.path.expanduser(given[1]))))
    here = None if whole.exists() else checkout.containing(app.call.cwd, app.environ)
    if here and (here.top / given[1]).is_file():  # as `log` prints it, from the top
        whole = (here.top / given[1]).resolve()
    if not whole.is_file():
        raise NotFound(f"There is no file {given[1][:200]}.", "Give its path from this folder.")
    git = checkout.containing(whole.parent, app.environ)
    if git is None:
        cause = f"{paths.short(whole)} is not in a git repository."
        raise ForkmuxError(cause, "Checkpoints are taken only in one.")
    return git, str(whole.relative_to(git.top)), int(given[2])


def files_now(app: App, git: Git) -> Checkpoint:
    if not stores.of(git).has_objects():
        hint = hints.for_checkout(app, git)
        raise ForkmuxError(f"{paths.short(git.top)} has no checkpoints.", hint)
    return recording.look(app, git)


def blame(app: App, git: Git, path: str, line: int, now: Checkpoint | None = None) -> Verdict:
    """Of a file as it is now. `now` is from `files_now`, for a caller that asks many times."""
    place = _Place(now or files_now(app, git), path, line)
    tracer = _Tracer(app, git, stores.of(git))
    content = tracer.lines(place.checkpoint, path)
    if content is None:
        cause = f"No checkpoint has {path}."
        raise NotFound(cause, "They leave out ignored files, huge untracked ones and submodules.")
    if line > len(content):
        raise UsageError(f"{path} has {counted(len(content), 'line')}.", "Give one of those.")
    origin, found, place = tracer.trace(place)
    time = None if origin is Origin.OLDER else place.checkpoint.time
    return Verdict(path, line, content[line - 1], origin, found, place.by_likeness, time)


class _Tracer:
    def __init__(self, app: App, repository: Git, store: stores.Store) -> None:
        self._app = app
        self._repository = repository.with_variables(GIT_ALLOW_PROTOCOL="")  # it fetches nothing
        self._git = store.git(app.environ)
        self._listed = sorted(store.read(), key=lambda one: one.time)
        self._taken = [one for one in self._listed if one.tree]

    def lines(self, checkpoint: Checkpoint, path: str) -> list[str] | None:
        text = diffs.content(self._git, f"{checkpoint.tree}:{path}")
        return None if text is None else split_lines(text)

    def trace(self, place: _Place) -> tuple[Origin, list[Author], _Place]:
        while True:
            before, place = self._first_seen(place)
            if before and (moved := self._moved(before, place)):
                place = moved
                continue
            origin, found = self._origin(before, place)
            is_settled = origin is Origin.TURN and not self._may_be_replayed(before, place)
            if is_settled or not (earlier := self._earlier(before, place)):
                return origin, found, place
            place = earlier

    def _first_seen(self, place: _Place) -> tuple[Checkpoint | None, _Place]:
        """Where the line came into its checkout, and the checkpoint before that."""
        top, until = place.checkpoint.top, place.checkpoint.time
        own = [one for one in self._taken if one.top == top and one.time <= until]
        changed = [n for n, one in enumerate(own) if not n or one.tree != own[n - 1].tree]
        with tempfile.TemporaryDirectory(prefix="forkmux-") as folder:
            git = objects.writing_to(self._git, Path(folder))
            commits = objects.chain(git, [own[number].tree or "" for number in changed])
            found = blames.line(git, commits[-1], place.path, place.line)
        number = changed[commits.index(found.commit)]
        first = place._replace(checkpoint=own[number], path=found.path, line=found.line)
        return own[number - 1] if number else None, first

    def _moved(self, before: Checkpoint, place: _Place) -> _Place | None:
        """Where it was until then, if it was only moved within its file or from another."""
        text = (self.lines(place.checkpoint, place.path) or [])[place.line - 1]
        trees = before.tree or "", place.checkpoint.tree or ""
        try:
            changes = diffs.by_file(self._git, *trees, context=0)
        except ForkmuxError:  # a partial clone lacks a file that a pull has changed
            return None
        found = lines.moved_from(text, changes)
        return _Place(before, *found, place.by_likeness) if found else None

    def _origin(self, before: Checkpoint | None, place: _Place) -> tuple[Origin, list[Author]]:
        if before is None:
            return Origin.OLDER, []
        if place.checkpoint.moment == Moment.ARRIVAL:
            fork = self._app.conversations.with_worktree(place.checkpoint.source or "")
            return Origin.HOST if fork and fork.host else Origin.BETWEEN_TURNS, []
        changes = diffs.uncounted(self._git, before.tree or "", place.checkpoint.tree or "")
        if place.path in unseen.among(self._git, before, place.checkpoint, changes):
            return Origin.OLDER, []
        committed = self._committed(before, place)
        if committed and committed.committed < int(before.time):
            return Origin.COMMIT, []
        interval = authors.Interval(before, place.checkpoint)
        found = authors.at_work(self._app, self._listed, interval, place.path)
        return Origin.TURN if found else Origin.BETWEEN_TURNS, found

    def _may_be_replayed(self, before: Checkpoint | None, place: _Place) -> bool:
        """A cherry-pick, a rebase and an amendment all make a new commit with an old date."""
        committed = before and self._committed(before, place)
        return bool(before and committed and committed.authored < int(before.time))

    def _committed(self, before: Checkpoint, place: _Place) -> blames.Blamed | None:
        """The user's commit that has the line, if HEAD moved as the line came."""
        head = place.checkpoint.head
        if not head or head == before.head:
            return None
        text = diffs.content(self._repository, f"{head}:{place.path}") or ""
        content = self.lines(place.checkpoint, place.path) or []
        found = lines.find(content, place.line, split_lines(text))
        if not found or not (found.has_all_neighbours or lines.is_telling(content[place.line - 1])):
            return None
        try:
            return blames.line(self._repository, head, place.path, found.line)
        except ForkmuxError:  # a partial clone lacks the file's past
            return blames.as_if_from(self._repository, head, place.path, found.line)

    def _earlier(self, before: Checkpoint | None, place: _Place) -> _Place | None:
        """The same line in an earlier checkpoint, which a command of ours or of git's has moved."""
        now, source = place.checkpoint, place.checkpoint.source
        older = [c for c in self._taken if c.time < now.time and source in (None, c.top)]
        versions = self._versions([now, *reversed(older)], place.path)
        own = next(iter(versions))
        if same := versions.pop(own)[1:]:
            return place._replace(checkpoint=same[0])
        content = self.lines(now, place.path) or []
        text = content[place.line - 1]
        if not source and before and text in (self.lines(before, place.path) or []):
            return None  # it is a twin of a line that was there
        has_moved = before is None or before.head != now.head
        blobs = list(versions)[:_MOST_VERSIONS]
        for blob, other in zip(blobs, objects.contents(self._git, blobs), strict=True):
            found = lines.find(content, place.line, split_lines(other))
            if found and source:
                return place._replace(checkpoint=versions[blob][0], line=found.line)
            is_telling = found and lines.is_telling(text) and (has_moved or found.neighbours > 1)
            if found and (is_telling or found.has_all_neighbours):
                by_likeness = place.by_likeness or not (is_telling and found.has_all_neighbours)
                return _Place(versions[blob][0], place.path, found.line, by_likeness)
        return None

    def _versions(self, among: Sequence[Checkpoint], path: str) -> dict[str, list[Checkpoint]]:
        """The checkpoints that have each version of a file, in the order given."""
        found: dict[str, list[Checkpoint]] = {}
        blobs = objects.blobs_at(self._git, [one.tree or "" for one in among], path)
        for checkpoint, blob in zip(among, blobs, strict=True):
            if blob:
                found.setdefault(blob, []).append(checkpoint)
        return found
