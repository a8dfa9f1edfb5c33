"""Who needs the user, and going there: by a switch, or else by the command that is returned."""

from collections import Counter

from forkmux.core import App
from forkmux.core.conversations import ConversationState, Snapshot, resolve
from forkmux.core.delivery import notifications
from forkmux.core.runs import focus
from forkmux.model.conversation import Status


def count(app: App) -> tuple[Counter[Status], list[str]]:
    """How many agents have each status, and the names of those that wait. News is announced."""
    states = Snapshot(app).all()
    notifications.announce(app, states)
    counts = Counter(state.status for state in states if state.conversation.command is None)
    return counts, [state.name for state in states if state.status is Status.WAITING]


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
