"""The delete popup: what will go, and a question."""

from forkmux.core.app import App
from forkmux.core.conversations.state import ConversationState
from forkmux.model.events import Event, EventKind
from forkmux.present import removals
from forkmux.tui.plain import notices
from forkmux.tui.plain.terminal import Terminal
from forkmux.workflows.manage import remove


def in_popup(terminal: Terminal, app: App, state: ConversationState) -> None:
    removal = remove.plan(app, state)
    keys = "y deletes. Any other key cancels."
    if notices.show(
        terminal, (removals.question(removal), "bold"), removals.lines(removal), keys
    ) not in ("y", "Y"):
        return
    terminal.draw(lambda width, height: ([["Deleting…"]], None))
    events: list[Event] = []
    remove.remove(app.serving(app.call._replace(emit=events.append)), removal)
    remarks = [str(event) for event in events if event.kind is not EventKind.PROGRESS]
    app.tmux.tell(" ".join([f"Deleted {state.name}. `forkmux undo` brings it back.", *remarks]))
