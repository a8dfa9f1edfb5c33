"""The steps of a rewind, apart from those that write the files."""

from collections.abc import Sequence
from pathlib import Path

from forkmux.core import App
from forkmux.core.conversations import ConversationState, Snapshot, transcripts
from forkmux.core.delivery import idle
from forkmux.core.runs import focus, reviving, stopping, succession
from forkmux.core.runs.panes import Placement
from forkmux.core.runs.steps import ConversationAdded, TranscriptWritten
from forkmux.model import ForkmuxError, NamedTuple
from forkmux.model.conversation import Conversation, Place, command
from forkmux.system import files, processes
from forkmux.workflows.go_back import rewind_plan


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
        rewind_plan.require_outside(app, Snapshot(app).of(new), "undo")
        idle.wait_for(app, lambda conversation: conversation.id == new.id, idle.TIMEOUT)

    def reverse(self, app: App) -> None:
        old, new = app.conversations.get(self.replaced), app.conversations.get(self.conversation)
        if not (old and new):
            return
        succession.hand_back(app, old, new)
        snapshot = Snapshot(app)
        earlier, later = (snapshot.of(app.conversations.get(c.id) or c) for c in (old, new))
        if later.is_open:
            self._show_in_its_place(app, earlier, later)
            stopping.stop(app, later)
        _drop_if_unused(app, later.conversation)

    def _show_in_its_place(self, app: App, old: ConversationState, new: ConversationState) -> None:
        if old.is_open:  # the rewind was cut short, or the user has opened it again
            if new.pane and new.pane.window == self.window:
                succession.swap_panes(app, new, old)
            return
        if not self.was_open:
            focus.keep_clients_attached(app, new)
            return
        tie = processes.identified(new.run.owner) if new.run and new.run.tied else None
        placement = Placement(Place.WINDOW, old.name, old.name, new.pane)
        try:
            succession.swap_panes(app, new, reviving.revive(app, old, placement=placement, tie=tie))
        except ForkmuxError as error:  # the files must come back all the same
            app.warn(f"{old.name} could not be opened again. {error.cause} {error.hint}")


def _drop_if_unused(app: App, new: Conversation) -> None:
    state = Snapshot(app).of(new)
    if (
        app.conversations.below(new.id)
        or app.messages.to(new.id)
        or transcripts.own_turns(app, state)
    ):
        app.notice(f"{new.name} stays in the tree, closed, with the turns that it has had since.")
        return
    if new.agent_id:
        TranscriptWritten(new.id, new.agent_id).reverse(app)
    ConversationAdded(new.id).reverse(app)
