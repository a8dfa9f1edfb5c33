"""The steps of a rewind, apart from those that write the files."""

from collections.abc import Sequence
from pathlib import Path

from forkmux.core import App
from forkmux.core.conversations import Snapshot, successors
from forkmux.core.delivery import idle
from forkmux.core.runs import giving_back, succession
from forkmux.model import ForkmuxError, NamedTuple
from forkmux.model.conversation import command
from forkmux.system import files


class Pinned(NamedTuple):
    """Keeps commits in the store for `undo`, however old or large the checkpoints become."""

    pin: str

    def take(self, commits: Sequence[str]) -> None:
        files.write(Path(self.pin), "\n".join(commits))

    def reverse(self, app: App) -> None:
        self.expire(app)

    def expire(self, app: App) -> None:
        Path(self.pin).unlink(missing_ok=True)


class Replaced(NamedTuple):
    conversation: str  # the new one
    replaced: str
    common: str
    window: str | None  # that the old one was in
    was_open: bool

    def check(self, app: App) -> None:
        for key in (self.conversation, self.replaced):
            if deleted := app.conversations.hidden(key):
                cause = f"{deleted.name} has been deleted since."
                raise ForkmuxError(cause, f"Run `{command('undo', deleted)}` first.")
        if not (new := app.conversations.get(self.conversation)):
            return
        if app.operations.replacing(new.id):
            raise ForkmuxError(f"{new.name} has been rewound since.", "Undo that first.")
        if heir := successors.continued_in(app, new):
            hint = f"`{command('rewind', heir)}` goes back from there."
            raise ForkmuxError(f"The work of {new.name} has gone on in {heir.name} since.", hint)
        succession.require_outside(app, Snapshot(app).of(new), "undo")
        idle.wait_for(app, lambda conversation: conversation.id == new.id, idle.TIMEOUT)

    def reverse(self, app: App) -> None:
        old, new = self.replaced, self.conversation
        giving_back.give_back(app, old, new, self.window, was_open=self.was_open)
