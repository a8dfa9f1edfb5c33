"""Hosts, the forks on them, and the requests that they have not answered."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from forkmux.model import NamedTuple
from forkmux.store.database import Table


class KnownHost(NamedTuple):
    id: str  # its name
    destination: str
    program: str
    withheld: Sequence[str] = ()
    variables: Mapping[str, str] = {}
    was_explained: bool = False
    failed: float | None = None


class Hosts(Table[KnownHost]):
    name = "hosts"
    fields = KnownHost._fields

    def _encode(self, field: str, value: Any) -> object:
        return json.dumps(value) if field in ("withheld", "variables") else value

    def _decode(self, row: Sequence[Any]) -> KnownHost:
        name, destination, program, withheld, variables, was_explained, failed = row
        decoded = json.loads(withheld), json.loads(variables), bool(was_explained)
        return KnownHost(name, destination, program, *decoded, failed)


class RemoteFork(NamedTuple):
    """`report`, `spending` and `wish` are JSON."""

    id: str
    host: str
    report: str | None = None
    seen: float | None = None
    clock_offset: float = 0  # what makes a time in the report one of this machine
    spending: str | None = None
    viewer: str | None = None
    viewer_socket: str | None = None
    wish: str | None = None


class RemoteForks(Table[RemoteFork]):
    name = "remote_forks"
    fields = RemoteFork._fields

    def with_wishes(self) -> list[RemoteFork]:
        return self._select("WHERE wish IS NOT NULL")

    def with_viewers(self) -> list[RemoteFork]:
        return self._select("WHERE viewer IS NOT NULL")

    def clear_wish(self, record_id: str, wish: str | None) -> None:
        """Unless there is a newer one. The row goes if its conversation has."""
        query = "UPDATE remote_forks SET wish = NULL WHERE id = ? AND wish IS ?"
        self._database.execute(query, [record_id, wish])
        self._database.execute(
            "DELETE FROM remote_forks"
            " WHERE wish IS NULL AND id NOT IN (SELECT id FROM conversations)"
        )

    def _decode(self, row: Sequence[Any]) -> RemoteFork:
        return RemoteFork(*row)


class Unanswered(NamedTuple):
    id: str  # of the fork or the message
    fingerprint: str  # the same for the same command
    asked: float
    asker: str | None


class UnansweredRequests(Table[Unanswered]):
    name = "unanswered"
    fields = Unanswered._fields

    def alike(self, fingerprint: str) -> list[Unanswered]:
        return self._select("WHERE fingerprint = ? ORDER BY asked", fingerprint)

    def forget_before(self, moment: float) -> None:
        self._database.execute("DELETE FROM unanswered WHERE asked < ?", [moment])

    def _decode(self, row: Sequence[Any]) -> Unanswered:
        return Unanswered(*row)
