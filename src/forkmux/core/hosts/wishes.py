"""Closing or deleting a fork on its host, and undoing that. This machine decides."""

import json
import time
from collections.abc import Iterable

from forkmux.core import App
from forkmux.core.hosts import polling, requests
from forkmux.core.hosts.requests import Fate, Wish
from forkmux.model import ForkmuxError, NamedTuple
from forkmux.model.hosts import records
from forkmux.store.hosts.tables import RemoteForks

_DOES = {
    Fate.KEPT: "brings back",
    Fate.CLOSED: "closes",
    Fate.REMOVED: "deletes",
    Fate.PURGED: "purges",
}


class RemovedThere(NamedTuple):
    """The host hears of it only once the operation stands, so a rollback needs no network."""

    fork: str
    host: str
    teardown: str | None

    def finish(self, app: App) -> None:
        tell(app, self.host, Wish(self.fork, Fate.REMOVED, time.time(), self.teardown))

    def reverse(self, app: App) -> None:
        tell(app, self.host, Wish(self.fork, Fate.KEPT, time.time()))

    def expire(self, app: App) -> None:
        tell(app, self.host, Wish(self.fork, Fate.PURGED, time.time(), self.teardown))


def tell(app: App, host: str, wish: Wish) -> None:
    """Now if it answers, and otherwise later."""
    forks = RemoteForks(app.database)
    forks.update(wish.id, wish=(stored := json.dumps(records.plain(wish))))
    if host not in app.config.hosts:
        forks.clear_wish(wish.id, stored)
        if wish.fate in (Fate.CLOSED, Fate.REMOVED):
            app.warn(
                f"{host} is no longer one of your hosts, so the fork stays there, and may still "
                "be running. `forkmux ls` on that machine shows it."
            )
    elif deliver(app, [host]):
        app.notice(
            f"{host} gave no answer. It {_DOES[wish.fate]} the fork when it is next reached."
        )


def deliver(app: App, hosts: Iterable[str]) -> list[str]:
    """Returns the hosts that did not answer. Wishes go along with any request."""
    waiting = RemoteForks(app.database).with_wishes()
    asked = {h: requests.Look(tuple(f.id for f in waiting if f.host == h)) for h in hosts}
    replies = polling.ask_each(app, asked, requests.Looked, may_take_long=True)
    return [host for host, reply in replies.items() if isinstance(reply, ForkmuxError)]


def deliver_all(app: App) -> None:
    """For a process in the background, which each command starts while any wish is left."""
    with app.lock("wishes", wait=False) as is_ours:
        if is_ours:
            deliver(app, {fork.host for fork in RemoteForks(app.database).with_wishes()})
