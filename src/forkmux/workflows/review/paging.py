"""Showing a fork's work in git's own pager."""

from forkmux.core import App
from forkmux.core.conversations import resolve
from forkmux.core.worktrees import changes
from forkmux.system.git import diffs


def page(app: App, ref: str | None) -> changes.Work:
    work = changes.work_of(app, resolve(app, ref, eldest=True).conversation)
    if work.files:
        diffs.page(work.checkouts.fork, work.merge_base, work.commit)
    return work
