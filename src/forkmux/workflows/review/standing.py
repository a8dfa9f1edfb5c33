"""How a fork stands, for a screen."""

from forkmux.core import App
from forkmux.core.worktrees import changes, checking, merging
from forkmux.core.worktrees.checkouts import checkouts_of
from forkmux.model import NamedTuple
from forkmux.model.conversation import Conversation
from forkmux.system.git import diffs, merges
from forkmux.workflows.review import sync


class Behind(NamedTuple):
    """What a sync would bring. It is true if there is any."""

    commits: int
    files: int

    def __bool__(self) -> bool:
        return bool(self.commits or self.files)


def behind(app: App, conversation: Conversation) -> Behind:
    """It takes a snapshot of both sides, so a screen should not ask at every poll."""
    checkouts = checkouts_of(app, conversation, pull=False)
    work, start = merging.fork_now(app, checkouts.fork), checkouts.worktree.start
    parent = sync.commit_of(checkouts, start) if start else merging.parent_now(app, checkouts)
    merge_base = merges.merge_base(checkouts.fork, work, parent) or work
    differing = set(diffs.paths(checkouts.fork, work, parent))
    files = differing.intersection(diffs.paths(checkouts.fork, merge_base, parent))
    return Behind(len(sync.new_commits(checkouts, work, parent if start else None)), len(files))


class Standing(NamedTuple):
    work: changes.Work
    behind: Behind
    conflicts: list[str]  # that a sync has left in it
    check: checking.Known | None


def standing(app: App, conversation: Conversation) -> Standing:
    work = changes.work_of(app, conversation)
    check = checking.known(app, work.checkouts, work.commit)
    return Standing(work, behind(app, conversation), changes.open_conflicts(work), check)
