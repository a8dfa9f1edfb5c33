"""Stopping and reviving a conversation on a host, and showing it in a window here."""

import os
from contextlib import suppress

from forkmux.core import App
from forkmux.core.conversations import ConversationState, remote
from forkmux.core.hosts import connection, requests
from forkmux.core.runs import panes
from forkmux.model.conversation import Conversation, Place
from forkmux.store.hosts.tables import RemoteForks
from forkmux.system import files, processes


def stop(app: App, conversation: Conversation) -> None:
    """Its window here closes by itself."""
    asked = requests.Stop(conversation.id)
    with suppress(connection.Gone):
        connection.ask(app, conversation.host or "", asked, requests.Nothing)


def revive(app: App, conversation: Conversation) -> ConversationState:
    """Open it there if it is closed, and give it a window here if it has none."""
    host = conversation.host or ""
    connection.ask(app, host, requests.Revive(conversation.id), requests.Nothing)
    with app.lock(f"open-{conversation.id}"):
        state = remote.state_of(app, conversation)
        if state.pane and not panes.is_over(processes.find(state.pane.pid)):
            return state
        if state.pane:  # it shows how its connection was lost
            panes.close(state.pane.server, state.pane.run or "")
        asked = requests.Attach(conversation.id)
        argv, environ = connection.in_terminal(app, host, asked, terminal=True)
        here = app.tmux.pane(app.call.pane) if app.call.pane else None
        title, tag = f"{conversation.name}@{host}", files.new_id()
        placement = panes.Placement(Place.WINDOW, title, title, here)
        socket = panes.server_for(app, placement).socket
        RemoteForks(app.database).update(conversation.id, viewer=tag, viewer_socket=socket)
        command = panes.PaneCommand(argv, environ, os.path.expanduser("~"))
        return state._replace(pane=panes.open_pane(app, tag, command, placement))
