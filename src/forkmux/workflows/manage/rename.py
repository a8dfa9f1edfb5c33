"""Giving a conversation another name."""

from contextlib import suppress

from forkmux.core import App
from forkmux.core.conversations import ConversationState, settings_of, tracking
from forkmux.core.runs import labels
from forkmux.model import ForkmuxError, names
from forkmux.model.conversation import Place
from forkmux.store import database
from forkmux.system import tmux


def rename(app: App, state: ConversationState, name: str) -> ConversationState:
    names.checked(name)
    # They are for a new row. One on a host has its row, and the name is only this machine's.
    settings = state.conversation.settings if state.remote else settings_of(app, state)
    with database.transaction(app.database):
        holder = app.conversations.named(name)
        if holder and holder.id != state.conversation.id:
            raise ForkmuxError(f"The name {name} is taken.", "Choose another.")
        tracking.track(app, state.conversation, settings)
        app.conversations.update(state.conversation.id, name=name)
    renamed = state.conversation._replace(name=name)
    if state.pane and (state.remote or (state.run and state.run.place is not Place.PANE)):
        title = tmux.label(f"{name}@{renamed.host}" if state.remote else name)
        # The name stands, even if the window has just closed.
        with suppress(tmux.TmuxError):
            state.pane.server.call("rename-window", "-t", state.pane.window, "--", title)
    elif state.run and state.pane and state.pane.window_panes > 1:
        with app.lock("layout"):
            labels.show(state.pane, renamed)
    return state._replace(conversation=renamed, tracked=True)
