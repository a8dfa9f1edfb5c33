"""Clearing away what a check has written."""

from forkmux.core import App
from forkmux.core.conversations import Snapshot, transcripts
from forkmux.core.delivery import idle
from forkmux.core.worktrees import notes
from forkmux.model import NamedTuple, caches, few
from forkmux.model.conversation import Conversation
from forkmux.system import processes
from forkmux.system.git import Git, checkout, diffs, refs, snapshots, writing

_LEFTOVERS = "refs/worktree/forkmux-check"


class CheckRan(NamedTuple):
    """It is always reversed: what a check writes is not the fork's work."""

    conversation: str
    files: str  # a commit of them, from before the check
    activity: dict[str, list[int]]
    checker: str  # the identity of the process that ran it
    caches_only: bool = False  # the user may be writing any other file
    caller: str | None = None  # the conversation that ran it as a tool

    def reverse(self, app: App) -> None:
        self.tidy(app)

    def tidy(self, app: App) -> bool:
        """False if the changes stay, because they may be somebody's work."""
        conversation = app.conversations.get(self.conversation)
        worktree = conversation and conversation.worktree
        git = worktree and checkout.at(worktree.path, app.environ)
        if not conversation or not worktree or not git:
            return False
        with app.repository_lock(git.common):
            writing.settle(git)
        if activity(app, conversation, git, but_for=self.caller) != self.activity:
            return False
        with app.repository_lock(git.common):
            after = notes.files_now(app, git, self.files)
            back = self._way_back(git, after)
            if not (changed := few(diffs.paths(git, back, after))):
                return True
            if self.checker != processes.myself().identity:  # it died, perhaps long ago
                app.notice(f"These stay, though the check may have written them: {changed}.")
                return False
            # In case someone edited a file by hand meanwhile.
            earlier = refs.commit_of(git, _LEFTOVERS)
            kept = git.commit(after, [self.files, earlier], "What the check left behind")
            git.set_ref(_LEFTOVERS, kept)
            git.set_ref(worktree.ref("cleared"), kept)  # `git gc` elsewhere sees only this one
            writing.move(git, after, back)
        app.notice(
            f"Put back after the check of {conversation.name}: {changed}. "
            f"The commit {kept[:12]} has the changes."
        )
        return True

    def _way_back(self, git: Git, after: str) -> str:
        if not self.caches_only:
            return self.files
        new = (e.path for e in diffs.entries(git, self.files, after) if e.status == "A")
        added = [path for path in new if any(map(caches.is_cache, path.split("/")))]
        return snapshots.with_paths_from(git, after, None, added)


def activity(
    app: App, fork: Conversation, git: Git, *, but_for: str | None
) -> dict[str, list[int]] | None:
    """It changes whenever an agent in this checkout does anything. None while one is at work."""
    snapshot, is_here = Snapshot(app), idle.working_in(git.top)
    states = {s.conversation.id: s for s in snapshot.open() if is_here(s.conversation)}
    states[fork.id] = snapshot.of(fork)
    states.pop(but_for or "", None)
    if any(idle.mid_turn(app, state) for state in states.values()):
        return None
    histories = {key: transcripts.turns_if_readable(app, state) for key, state in states.items()}
    return {key: [len(turns), len(turns[-1].steps)] for key, turns in histories.items() if turns}
