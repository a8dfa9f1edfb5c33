"""Giving a conversation another name."""

from contextlib import suppress

from forkmux.model import names
from forkmux.model.conversation import Place
from forkmux.model.errors import ForkmuxError
from forkmux.store import database
from forkmux.system import tmux
from forkmux.workflows import enrol
from forkmux.workflows.app import App
from forkmux.workflows.view import View


def rename(app: App, view: View, name: str) -> None:
    names.checked(name)
    settings = view.settings()
    with database.transaction(app.database):
        holder = app.conversations.named(name)
        if holder and holder.id != view.conversation.id:
            raise ForkmuxError(f"The name {name} is taken.", "Choose another.")
        enrol.track(app, view.conversation, settings)
        app.conversations.update(view.conversation.id, name=name)
    view.conversation = view.conversation._replace(name=name)
    if view.run and view.pane and view.run.place is not Place.PANE:
        # The name stands, even if the window has just closed.
        with suppress(tmux.TmuxError):
            view.pane.server.call("rename-window", "-t", view.pane.window, "--", tmux.label(name))
