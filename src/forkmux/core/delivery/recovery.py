"""What a command does first: take up the work that a dead forkmux has left."""

from forkmux.core import App, journal
from forkmux.store.go_on import limit_watch
from forkmux.store.go_on.limits import Limits
from forkmux.system import programs


def recover(app: App) -> None:
    journal.recover(app)
    if waiting := app.messages.awaited_by():
        from forkmux.core.delivery import deliver

        deliver.restart_workers(app, waiting)
    if app.config.on_limit and Limits(app.database).unfinished():
        limit_watch.ensure_running()
    if app.config.hosts:
        from forkmux.store.hosts.tables import RemoteForks

        if RemoteForks(app.database).with_wishes():
            programs.detach(programs.own("forkmux.runtime.lookout", "wishes"))
