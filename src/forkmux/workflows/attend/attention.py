"""Who needs the user, and going there: by a switch, or else by the command that is returned."""

from collections import Counter

from forkmux.core import App, remote_forks
from forkmux.core.attention import seen
from forkmux.core.conversations import ConversationState, Snapshot, resolve
from forkmux.core.delivery import notifications
from forkmux.core.runs import focus
from forkmux.model import NamedTuple
from forkmux.model.conversation import Status
from forkmux.workflows.attend import inbox


class Counts(NamedTuple):
    by_status: Counter[Status]
    waiting: list[str]  # their names
    in_inbox: int


def count(app: App) -> Counts:
    """How many agents have each status, and how many need the user. News is announced."""
    snapshot = inbox.look(app, only_open=True)
    states = snapshot.all()
    notifications.announce(app, states)
    counts = Counter(state.status for state in states if state.conversation.command is None)
    waiting = [state.name for state in states if state.status is Status.WAITING]
    return Counts(counts, waiting, len(inbox.items(app, snapshot)))


def to(app: App, ref: str) -> tuple[ConversationState, str | None]:
    state, attach = focus.jump(app, resolve(app, ref))
    if state.pane and (pane := state.pane.fresh()) and pane.in_sight:
        seen.note_visit(app, state)
    return state, attach


def to_next_waiting(app: App) -> tuple[ConversationState | None, str | None]:
    """The first that waits after the one that the user is in, going round."""
    remote_forks.catch_up(app, only_open=True)
    snapshot = Snapshot(app)
    states = [state for state in snapshot.all() if state.pane or state.remote]
    here = snapshot.in_pane(app.tmux, app.call.pane) if app.call.pane else None
    after = inbox.place_after(states, here)
    for state in states[after:] + states[:after]:
        if state.status is Status.WAITING:
            return focus.jump(app, state)
    return None, None
