"""Taking the user to a conversation. Each also returns the command to attach, if that is needed."""

from forkmux.core.app import App
from forkmux.core.conversations.resolve import resolve
from forkmux.core.conversations.snapshot import Snapshot
from forkmux.core.conversations.state import ConversationState
from forkmux.core.runs import focus
from forkmux.model.conversation import Status


def to(app: App, ref: str) -> tuple[ConversationState, str | None]:
    return focus.jump(app, resolve(app, ref))


def to_next_waiting(app: App) -> tuple[ConversationState | None, str | None]:
    """The first that waits after the one that the user is in, going round."""
    snapshot = Snapshot(app)
    states = [state for state in snapshot.all() if state.pane]
    here = snapshot.in_pane(app.tmux, app.call.pane) if app.call.pane else None
    after = next((n for n, state in enumerate(states, 1) if state is here), 0)
    for state in states[after:] + states[:after]:
        if state.status is Status.WAITING:
            return focus.jump(app, state)
    return None, None
