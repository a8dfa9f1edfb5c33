"""What a command does first: take up the work that a dead forkmux has left."""

from forkmux.core import journal
from forkmux.core.app import App


def recover(app: App) -> None:
    journal.recover(app)
    if waiting := app.messages.awaited_by():
        from forkmux.core.delivery import deliver

        deliver.restart_workers(app, waiting)
