"""Reversing a succession: the earlier conversation gets its place back, and is opened there."""

from forkmux.core import App
from forkmux.core.conversations import ConversationState, Snapshot, transcripts
from forkmux.core.runs import focus, reviving, stopping, succession
from forkmux.core.runs.panes import Placement
from forkmux.core.runs.steps import ConversationAdded, TranscriptWritten
from forkmux.model import ForkmuxError
from forkmux.model.conversation import Conversation, Place
from forkmux.system import processes


def give_back(app: App, old_id: str, new_id: str, window: str | None, *, was_open: bool) -> None:
    """`window` is the one that the earlier conversation was in."""
    old, new = app.conversations.get(old_id), app.conversations.get(new_id)
    if not (old and new):
        return
    succession.hand_back(app, old, new)
    snapshot = Snapshot(app)
    earlier, later = (snapshot.of(app.conversations.get(c.id) or c) for c in (old, new))
    if later.is_open:
        if earlier.is_open:  # the change was cut short, or the user has opened it again
            if later.pane and later.pane.window == window:
                succession.swap_panes(app, later, earlier)
        elif was_open:
            _open_in_place(app, earlier, later)
        else:
            focus.keep_clients_attached(app, later)
        stopping.stop(app, later)
    _drop_if_unused(app, later.conversation)


def _open_in_place(app: App, old: ConversationState, new: ConversationState) -> None:
    tie = processes.identified(new.run.owner) if new.run and new.run.tied else None
    placement = Placement(Place.WINDOW, old.name, old.name, new.pane)
    try:
        succession.swap_panes(app, new, reviving.revive(app, old, placement=placement, tie=tie))
    except ForkmuxError as error:  # the other steps must be reversed all the same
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
