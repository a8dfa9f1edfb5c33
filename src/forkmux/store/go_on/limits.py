"""The last usage limit of each conversation.

Commands that only look write here too, and have to work on a full disk. So they may lose a write,
and what it held is learnt again.
"""

import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from forkmux.model.go_on.limits import Handling, Limit
from forkmux.store.database import Table

_KEPT = 60 * 86400  # seconds; longer than any vendor's period


class Limits(Table[Limit]):
    name = "limits"
    fields = Limit._fields

    def of_account(self, account: str) -> list[Limit]:
        """Newest first."""
        return self._select("WHERE account = ? ORDER BY since DESC", account)

    def unfinished(self) -> list[Limit]:
        """Those that `on_limit` has taken up, and is not done with."""
        return self._select("WHERE handling != ?", Handling.OVER)

    def learn(self, limit: Limit) -> Limit:
        """One that is known keeps its start and its handling, which another process may own."""
        with suppress(sqlite3.OperationalError):
            self._database.execute(
                "DELETE FROM limits WHERE id = ? AND point != ? OR since < ?",
                [limit.id, limit.point, limit.since - _KEPT],
            )
            self._database.execute(
                "INSERT INTO limits VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id)"
                " DO UPDATE SET stamp = excluded.stamp, resets = coalesce(excluded.resets, resets)",
                limit,
            )
        stored = self.get(limit.id)
        return stored if stored and stored.point == limit.point else limit

    def lift(self, account: str, worked: float) -> None:
        """The account has answered a turn that began at this moment."""
        for limit in self.of_account(account):
            if limit.lifted is None and limit.since < worked:
                with suppress(sqlite3.OperationalError):
                    self.update(limit.id, lifted=worked)

    def handle(self, limit: Limit, handling: Handling) -> bool:
        """False if a newer limit has taken its place, or another process has handled it."""
        query = "UPDATE limits SET handling = ? WHERE id = ? AND point = ? AND handling IS ?"
        values = handling, limit.id, limit.point, limit.handling
        return bool(self._database.execute(query, values).rowcount)

    def _decode(self, row: Sequence[Any]) -> Limit:
        limit = Limit._make(row)
        return limit._replace(handling=Handling(limit.handling)) if limit.handling else limit
