"""The checkpoints that forkmux's own commands take."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from forkmux.core import App
from forkmux.model import ForkmuxError
from forkmux.model.checkpoints import Checkpoint, Moment
from forkmux.store.checkpoints import schedule, settings, store, taking
from forkmux.system.git import Git, status


def look(app: App, git: Git) -> Checkpoint:
    """The files as they are now."""
    return _take(app, git, Checkpoint(store.now(), Moment.LOOK, str(git.top)))


@contextmanager
def arrival(app: App, git: Git, source: Git | None, *, has_files: bool = True) -> Iterator[None]:
    """Around writing files that come from `source`, so that `blame` follows them there.

    A mirror has no files to follow them into.
    """
    if not source or not store.of(git).has_objects() or settings.why_off(app.config, git):
        yield
        return
    # Without these `blame` only knows less, which must not stop the writing.
    with suppress(ForkmuxError, OSError):
        for one in {source.top: source, git.top: git}.values() if has_files else [git]:
            look(app, one)
    yield
    with suppress(ForkmuxError, OSError):
        about = Checkpoint(store.now(), Moment.ARRIVAL, str(git.top), source=str(source.top))
        _take(app, git, about)


def _take(app: App, git: Git, about: Checkpoint) -> Checkpoint:
    taken = taking.take(kept := store.of(git), git, status.of(git), app.config, about)
    schedule.start_if_due(app.config, kept)
    return taken
