"""The journal's rows. `core.journal` gives them their meaning."""

import json
import sqlite3
import time
from enum import StrEnum
from typing import Any

from forkmux.model import NamedTuple
from forkmux.store.database import DamagedRow


class Phase(StrEnum):
    RUNNING = "running"
    FINISHING = "finishing"  # it stands, and deletes what only a rollback needed
    DONE = "done"  # and kept, so that `undo` can reverse it
    REVERSING = "reversing"
    UNDOING = "undoing"
    EXPIRING = "expiring"


class Operation(NamedTuple):
    id: int
    kind: str
    summary: str
    state: str
    owner: str  # the identity of the process at work on it
    started: float


class Operations:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def begin(self, kind: str, summary: str, owner: str) -> Operation:
        values = kind, summary, Phase.RUNNING, owner, time.time()
        query = "INSERT INTO operations VALUES (NULL, ?, ?, ?, ?, ?)"
        cursor = self._database.execute(query, values)
        return Operation(cursor.lastrowid or 0, *values)

    def move(self, operation: Operation, state: Phase, owner: str) -> Operation | None:
        """Change its state and owner, unless another process got there first."""
        cursor = self._database.execute(
            "UPDATE operations SET state = ?, owner = ? WHERE id = ? AND state = ? AND owner = ?",
            [state, owner, operation.id, operation.state, operation.owner],
        )
        return operation._replace(state=state, owner=owner) if cursor.rowcount else None

    def done(self) -> list[Operation]:
        """Newest first."""
        return self._select("state = 'done'")

    def needing_attention(self, expired_before: float) -> list[Operation]:
        """Those that are under way, and those too old to undo. Newest first."""
        return self._select("state != 'done' OR started < ?", expired_before)

    def hiding(self, conversation: str) -> list[Operation]:
        """The deletions of a conversation that can be undone. Newest first."""
        steps = "SELECT operation FROM steps WHERE kind = 'removal.Hidden' AND data = ?"
        data = json.dumps({"conversation": conversation})
        # The + keeps SQLite from starting with every operation that is done.
        return self._select(f"+state = 'done' AND id IN ({steps})", data)

    def rewinds_of(self, conversation: str) -> list[Operation]:
        """Those that can be undone, and that replaced it or made it."""
        return self._rewinds(json.dumps(conversation))

    def replacing(self, conversation: str) -> list[Operation]:
        return self._rewinds(json.dumps({"replaced": conversation})[1:-1])

    def _rewinds(self, holding: str) -> list[Operation]:
        steps = "SELECT operation FROM steps WHERE kind = 'rewind.Replaced' AND instr(data, ?)"
        return self._select(f"+state = 'done' AND id IN ({steps})", holding)

    def set_stuck(self, operation: Operation, problem: str, owner: str) -> bool:
        """Note why it cannot go on, and let any process try again. False if that was known."""
        query = "UPDATE problems SET problem = ? WHERE operation = ?"
        known = self._database.execute(query, [problem, operation.id]).rowcount
        if not known:
            self._database.execute("INSERT INTO problems VALUES (?, ?)", [operation.id, problem])
        query = "UPDATE operations SET owner = '0' WHERE id = ? AND owner = ?"
        self._database.execute(query, [operation.id, owner])
        return not known

    def clear_problem(self, operation: Operation) -> None:
        self._database.execute("DELETE FROM problems WHERE operation = ?", [operation.id])

    def stuck(self) -> dict[Operation, str]:
        """Each with its problem. Newest first."""
        query = "SELECT operations.*, problem FROM problems JOIN operations ON id = operation"
        rows = self._database.execute(f"{query} ORDER BY id DESC")
        return {Operation(*row[:-1]): row[-1] for row in rows}

    def drop(self, operation: Operation) -> None:
        self._database.execute("DELETE FROM operations WHERE id = ?", [operation.id])

    def add_step(self, operation: Operation, kind: str, data: dict[str, Any]) -> None:
        values = operation.id, kind, json.dumps(data)
        self._database.execute("INSERT INTO steps VALUES (NULL, ?, ?, ?)", values)

    def steps(self, operation: Operation) -> list[tuple[int, str, dict[str, Any]]]:
        """Id, kind and data, last step first."""
        query = "SELECT id, kind, data FROM steps WHERE operation = ? ORDER BY id DESC"
        rows = self._database.execute(query, [operation.id])
        try:
            return [(step, kind, json.loads(data)) for step, kind, data in rows]
        except ValueError as error:
            raise DamagedRow("a row of steps cannot be read") from error

    def drop_step(self, step: int) -> None:
        self._database.execute("DELETE FROM steps WHERE id = ?", [step])

    def _select(self, condition: str, *values: object) -> list[Operation]:
        # One that began first may have waited for an agent or a lock, and taken effect last.
        last_step = "SELECT max(id) FROM steps WHERE operation = operations.id"
        query = f"SELECT * FROM operations WHERE {condition} ORDER BY ({last_step}) DESC, id DESC"
        return [Operation(*row) for row in self._database.execute(query, values)]
