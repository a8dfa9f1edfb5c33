"""What the inbox has learnt, so that no command reads a transcript twice.

Every command that lists conversations writes here, and has to work on a full disk too. So a write
that fails is dropped, and what it held is learnt again.
"""

import json
import sqlite3
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from forkmux.model import NamedTuple
from forkmux.model.attention import Reason
from forkmux.store.database import Table


class Known(NamedTuple):
    """Times are epoch seconds, and 0 is never."""

    id: str  # the conversation's
    stamp: str | None = None  # of the history that the next five were read from
    read_after: float = 0  # a turn that is under way is not read again before this
    task: str | None = None
    outcome: Reason | None = None  # of its last turn
    ended: float = 0
    detail: str = ""
    pane_pid: int | None = None  # of the pane that it was in then
    seen: float = 0  # when the user last had it in front of them
    dismissed: float = 0  # when they last said that they had seen it
    dialog: str | None = None  # a hash of what it asks
    asked: float = 0
    remark: str | None = None  # what `on_limit` has done
    remarked: float = 0


class Root(NamedTuple):
    """An agent that the user started in a pane. Processes are named by their identity."""

    id: str  # the conversation's
    agent: str
    agent_id: str
    cwd: str
    variables: Mapping[str, str]  # of its account
    process: str
    socket: str
    pane_process: str
    ended: float | None = None  # set once it has crashed
    problem: str | None = None


class Inbox(Table[Known]):
    name = "inbox"
    fields = Known._fields

    def __init__(self, database: sqlite3.Connection) -> None:
        super().__init__(database)
        self._rows: dict[str, Known] = {}
        self._version: object = None  # of the database, when those were read

    def started(self) -> float:
        (moment,) = self._database.execute("SELECT min(started) FROM inbox_start").fetchone()
        return float(moment or 0)

    def of(self, conversation: str) -> Known:
        """A screen asks at every poll, so a row is kept until anyone writes to the database."""
        by_others = self._database.execute("PRAGMA data_version").fetchone()
        if (version := (by_others, self._database.total_changes)) != self._version:
            self._version, self._rows = version, {}
        if conversation not in self._rows:
            self._rows[conversation] = self.get(conversation) or Known(conversation)
        return self._rows[conversation]

    def save(self, conversation: str, **changes: object) -> None:
        """Only these fields, as another process may be saving others."""
        values = {"id": conversation, "written": time.time(), **changes}
        updates = ", ".join(f"{field} = excluded.{field}" for field in values)
        with suppress(sqlite3.OperationalError):
            self._database.execute(
                f"INSERT INTO inbox ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
                f" ON CONFLICT (id) DO UPDATE SET {updates}",
                list(values.values()),
            )

    def closed_unseen(self) -> set[str]:
        """The conversations that were closed after the user last saw them, or at a usage limit."""
        query = (
            "SELECT conversation FROM runs LEFT JOIN inbox ON inbox.id = conversation"
            " WHERE runs.ended > ? AND (runs.ended > coalesce(inbox.seen, 0)"
            " OR inbox.outcome = 'limited' AND inbox.ended > inbox.dismissed)"
        )
        return {key for (key,) in self._database.execute(query, [self.started()])}

    def supervisors(self, conversation: str) -> list[str]:
        """Those of all its runs."""
        query = "SELECT supervisor FROM runs WHERE conversation = ? AND supervisor IS NOT NULL"
        return [identity for (identity,) in self._database.execute(query, [conversation])]

    def forget_untracked(self, before: float) -> None:
        with suppress(sqlite3.OperationalError):
            self._database.execute(
                "DELETE FROM inbox WHERE written < ? AND id NOT IN (SELECT id FROM conversations)"
                " AND id NOT IN (SELECT id FROM inbox_roots)",
                [before],
            )

    def _decode(self, row: Sequence[Any]) -> Known:
        known = Known._make(row)
        return known._replace(outcome=Reason(known.outcome)) if known.outcome else known


class Roots(Table[Root]):
    name = "inbox_roots"
    fields = Root._fields

    def all(self) -> list[Root]:
        return self._select("")

    def in_pane(self, pane_process: str) -> list[Root]:
        return self._select("WHERE pane_process = ?", pane_process)

    def put(self, root: Root) -> None:
        """It takes the place of whatever that process held before, as after /clear."""
        marks = ", ".join("?" * len(root))
        with suppress(sqlite3.OperationalError):
            self._database.execute(
                f"INSERT OR REPLACE INTO inbox_roots ({', '.join(self.fields)}) VALUES ({marks})",
                list((root._asdict() | {"variables": json.dumps(root.variables)}).values()),
            )

    def remove(self, process: str) -> None:
        with suppress(sqlite3.OperationalError):
            self._database.execute("DELETE FROM inbox_roots WHERE process = ?", [process])

    def _decode(self, row: Sequence[Any]) -> Root:
        root = Root._make(row)
        return root._replace(variables=json.loads(row[self.fields.index("variables")]))
