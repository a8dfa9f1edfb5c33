"""The steps of a race."""

from forkmux.core import App
from forkmux.core.conversations import Snapshot, tracking, transcripts
from forkmux.core.delivery import idle
from forkmux.core.worktrees import notes
from forkmux.model import NamedTuple, few
from forkmux.model.conversation import Conversation
from forkmux.store import checks
from forkmux.system import processes
from forkmux.system.git import Git, checkout, diffs, writing
from forkmux.workflows.manage import remove

_LEFTOVERS = "refs/worktree/forkmux-check"


class Entered(NamedTuple):
    """Each entrant is a fork operation of its own, so those that are complete need removing."""

    race: str
    since: float
    enrolled: str | None  # the parent, if it had no row before
    check: str | None

    def complete(self, app: App) -> bool:
        """After a crash the race stands, as its entrants may have worked for hours since."""
        entrants = self._entrants(app)
        for entrant in entrants:
            git = entrant.worktree and checkout.at(entrant.worktree.path, app.environ)
            if git and self.check is not None:
                checks.assign(git, self.check)
        return bool(entrants)

    def _entrants(self, app: App) -> list[Conversation]:
        everyone = app.conversations.all()
        return [c for c in everyone if c.race == self.race and c.created >= self.since]

    def reverse(self, app: App) -> None:
        for entrant in self._entrants(app):
            remove.remove(app, remove.plan(app, Snapshot(app).of(entrant), purge=True))
        if self.enrolled:
            app.conversations.drop_if_childless(self.enrolled)
            tracking.remove_unused_files(app)


class CheckRan(NamedTuple):
    """It is always reversed: what a check writes is not the entrant's work."""

    conversation: str
    files: str  # a commit of them, from before the check
    activity: dict[str, list[int]]
    checker: str  # the identity of the process that ran it

    def reverse(self, app: App) -> None:
        self.tidy(app)

    def tidy(self, app: App) -> bool:
        """False if the changes stay, because they may be somebody's work."""
        conversation = app.conversations.get(self.conversation)
        worktree = conversation and conversation.worktree
        git = worktree and checkout.at(worktree.path, app.environ)
        if not conversation or not git:
            return False
        with app.repository_lock(git.common):
            writing.settle(git)
        if activity(app, conversation, git) != self.activity:
            return False
        with app.repository_lock(git.common):
            after = notes.files_now(app, git, self.files)
            if not (changed := few(diffs.paths(git, self.files, after))):
                return True
            if self.checker != processes.myself().identity:  # it died, perhaps long ago
                app.notice(f"These stay, though the check may have written them: {changed}.")
                return False
            # In case someone edited a file by hand meanwhile.
            earlier = git.resolve(_LEFTOVERS)
            kept = git.commit(after, [self.files, earlier], "What the check left behind")
            git.set_ref(_LEFTOVERS, kept)
            writing.move(git, after, self.files)
        app.notice(
            f"Put back after the check of {conversation.name}: {changed}. "
            f"The commit {kept[:12]} has the changes."
        )
        return True


def activity(app: App, entrant: Conversation, git: Git) -> dict[str, list[int]] | None:
    """It changes whenever an agent in this checkout does anything. None while one is at work."""
    snapshot, is_here = Snapshot(app), idle.working_in(git.top)
    states = {s.conversation.id: s for s in snapshot.open() if is_here(s.conversation)}
    states[entrant.id] = snapshot.of(entrant)
    if any(idle.mid_turn(app, state) for state in states.values()):
        return None
    histories = {key: transcripts.turns_if_readable(app, state) for key, state in states.items()}
    return {key: [len(turns), len(turns[-1].steps)] for key, turns in histories.items() if turns}
