"""Deleting a fork on its host, and undoing that. This machine decides, and the host follows."""

import json
import time
from collections.abc import Iterable

from forkmux.core import App
from forkmux.core.hosts import polling, requests
from forkmux.core.hosts.requests import Fate, Wish
from forkmux.model import ForkmuxError, NamedTuple
from forkmux.model.hosts import records
from forkmux.store.hosts.tables import RemoteFork, RemoteForks


class RemovedThere(NamedTuple):
    """The host hears of it only once the operation stands, so a rollback needs no network."""

    fork: str
    host: str
    teardown: str | None

    def finish(self, app: App) -> None:
        self._tell(app, Fate.REMOVED, "deletes")

    def reverse(self, app: App) -> None:
        self._tell(app, Fate.KEPT, "brings back")

    def expire(self, app: App) -> None:
        self._tell(app, Fate.PURGED, "purges")

    def _tell(self, app: App, fate: Fate, does: str) -> None:
        forks = RemoteForks(app.database)
        if self.host not in app.config.hosts:
            forks.clear_wish(self.fork, (forks.get(self.fork) or RemoteFork("", "")).wish)
            return
        wish = Wish(self.fork, fate, time.time(), self.teardown)
        forks.update(self.fork, wish=json.dumps(records.plain(wish)))
        if deliver(app, [self.host]):
            app.notice(f"{self.host} gave no answer. It {does} the fork when it is next reached.")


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
