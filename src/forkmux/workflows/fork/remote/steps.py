"""The step of a fork onto a host."""

from forkmux.core import App
from forkmux.model import NamedTuple
from forkmux.store.hosts.tables import RemoteForks


class Asked(NamedTuple):
    conversation: str

    def complete(self, app: App) -> bool:
        """The host goes on without this machine, and the next list learns how that has ended."""
        return RemoteForks(app.database).get(self.conversation) is not None

    def reverse(self, app: App) -> None:
        RemoteForks(app.database).drop(self.conversation)
