"""Who waits and who works."""

from collections import Counter

from forkmux.core.app import App
from forkmux.core.conversations.snapshot import Snapshot
from forkmux.core.delivery import notifications
from forkmux.model.conversation import Status


def look(app: App) -> tuple[Counter[Status], list[str]]:
    """How many agents have each status, and the names of those that wait. News is announced."""
    states = Snapshot(app).all()
    notifications.announce(app, states)
    counts = Counter(state.status for state in states if state.conversation.command is None)
    return counts, [state.name for state in states if state.status is Status.WAITING]
