"""The steps of a race."""

from contextlib import suppress

from forkmux.core import App
from forkmux.core.conversations import Snapshot, tracking
from forkmux.model import ForkmuxError, NamedTuple
from forkmux.model.conversation import Conversation
from forkmux.store import checks
from forkmux.system.git import checkout
from forkmux.workflows.manage import remove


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
            removal = remove.plan(app, Snapshot(app).of(entrant), purge=True, teardown=False)
            with suppress(ForkmuxError):  # the file has changed meanwhile
                removal = remove.with_teardowns(app, removal)
            remove.remove(app, removal)
        if self.enrolled:
            app.conversations.drop_if_childless(self.enrolled)
            tracking.remove_unused_files(app)
