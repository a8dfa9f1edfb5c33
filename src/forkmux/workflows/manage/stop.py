"""Ending conversations' programs when the user asks, and freeing a child from its parent's end."""

from forkmux.core import App
from forkmux.core.conversations import ConversationState, Snapshot
from forkmux.core.runs import focus, stopping
from forkmux.model import ForkmuxError


def stop(app: App, *states: ConversationState) -> list[ConversationState]:
    """Returns them as they are afterwards. An agent may keep one running elsewhere."""
    for state in states:
        focus.keep_clients_attached(app, state)
    stopping.stop(app, *states)
    snapshot = Snapshot(app)
    return [snapshot.of(state.conversation) for state in states]


def untie(app: App, state: ConversationState) -> bool:
    """Let it outlive its parent. False if it would have anyway."""
    if not state.is_open:
        raise ForkmuxError(f"{state.name} is closed.", f"Open it with `forkmux jump {state.name}`.")
    return stopping.untie(app, state.run)
