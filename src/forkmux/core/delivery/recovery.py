"""What a command does first: take up the work that a dead forkmux has left."""

from forkmux.core import App, journal


def recover(app: App) -> None:
    journal.recover(app)
    if waiting := app.messages.awaited_by():
        from forkmux.core.delivery import deliver

        deliver.restart_workers(app, waiting)
