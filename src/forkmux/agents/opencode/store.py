"""Reading OpenCode's SQLite database. Only OpenCode itself writes to it."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from forkmux.agents import Handle, Home, base
from forkmux.agents.kit.records import Record, epoch
from forkmux.agents.opencode.history import Message, inside
from forkmux.model import Environ, ForkmuxError, NotFound

DATA = Home("XDG_DATA_HOME", ".local/share", inside="opencode")
# A part can change without its message, but only in the last few messages.
_STORED = """
SELECT id, directory, time_updated, revert IS NOT NULL,
  (SELECT count(*) FROM message WHERE session_id = session.id),
  (SELECT max(time_updated) FROM message WHERE session_id = session.id),
  (SELECT max(time_updated) FROM part WHERE message_id IN (
    SELECT id FROM message WHERE session_id = session.id ORDER BY time_created DESC LIMIT 4))
FROM session WHERE parent_id IS NULL
"""
_LAST_FIRST = "SELECT data FROM message WHERE session_id = ? ORDER BY time_created DESC, id DESC"
_SPENDERS = """
SELECT id, directory, time_created / 1000.0, parent_id,
  time_updated || ':' || tokens_input || ':' || tokens_output || ':' || tokens_cache_read
FROM session
"""
_TAKEN_BACK = """
SELECT json_extract(data, '$.info') FROM event
WHERE aggregate_id = ?1 AND type = 'message.updated.1'
  AND json_extract(data, '$.info.id') NOT IN (SELECT id FROM message WHERE session_id = ?1)
"""
_LATER_FORM = """
SELECT id, type, data FROM session_message
WHERE session_id = ?1 AND type IN ('user', 'assistant')
  AND NOT EXISTS (SELECT 1 FROM message WHERE session_id = ?1)
ORDER BY time_created, id
"""
_PROMPTS = """
SELECT substr(json_extract(part.data, '$.text'), 1, 1000) FROM message
JOIN part ON part.message_id = message.id
WHERE message.session_id = ? AND json_extract(message.data, '$.role') = 'user'
"""
_RUNNING = """
SELECT part.session_id, json_extract(part.data, '$.state.input') FROM session
JOIN part ON part.message_id IN (
  SELECT id FROM message WHERE session_id = session.id ORDER BY time_created DESC LIMIT 4)
WHERE session.time_updated > ? AND json_extract(part.data, '$.state.status') = 'running'
  AND json_extract(part.data, '$.tool') = ?
"""


class Store:
    """One consistent view of the database. Without a database it is empty."""

    def __init__(self, database: sqlite3.Connection | None) -> None:
        self._database = database

    def _rows(self, query: str, *values: object) -> Iterator[Any]:
        return self._database.execute(query, values) if self._database else iter(())

    def find(self, session_id: str) -> Handle | None:
        rows = self._rows("SELECT id, directory FROM session WHERE id = ?", session_id)
        return next((Handle(*row) for row in rows), None)

    def stored(self, only: str | None = None) -> Iterator[base.Stored]:
        rows = self._rows(f"{_STORED} AND id = ?", only) if only else self._rows(_STORED)
        for session_id, directory, updated, *marks in rows:
            modified = max(updated, *(mark or 0 for mark in marks)) / 1000
            yield base.Stored(Handle(session_id, directory), modified, json.dumps(marks))

    def session(self, session_id: str) -> Record:
        """In the form of an export's `info`."""
        row = next(self._rows("SELECT * FROM session WHERE id = ?", session_id), None)
        if row is None:
            hint = "It may have been deleted. `opencode session list` shows what there is."
            raise NotFound(f"OpenCode has no conversation {session_id}.", hint)
        info = {key: row[key] for key in ("id", "slug", "directory", "title", "version", "agent")}
        for key in ("model", "metadata", "permission", "revert"):
            info[key] = _value(row[key] or "null")
        info |= {
            "parentID": row["parent_id"],
            "time": {"created": row["time_created"], "updated": row["time_updated"]},
            "cost": row["cost"],
            "tokens": {kind: row[f"tokens_{kind}"] for kind in ("input", "output", "reasoning")}
            | {"cache": {"read": row["tokens_cache_read"], "write": row["tokens_cache_write"]}},
        }
        return {key: value for key, value in info.items() if value is not None}

    def messages(self, session_id: str) -> Iterator[Message]:
        order = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id"
        for message_id, info in self._rows(order, session_id):
            place = {"sessionID": session_id, "messageID": message_id}
            query = "SELECT id, data FROM part WHERE message_id = ? ORDER BY id"
            rows = self._rows(query, message_id)
            parts = [_record(data) | place | {"id": part_id} for part_id, data in rows]
            yield Message(_record(info) | {"sessionID": session_id, "id": message_id}, parts)
        yield from self._in_later_form(session_id)

    def _in_later_form(self, session_id: str) -> list[Message]:
        """OpenCode 2 keeps messages in another table. They are not read, but must be noticed."""
        has_table = "SELECT 1 FROM sqlite_master WHERE name = 'session_message'"
        if not any(self._rows(has_table)):
            return []
        rows = self._rows(_LATER_FORM, session_id)
        return [Message(_record(data) | {"id": n, "type": kind}, []) for n, kind, data in rows]

    def count(self, session_id: str) -> int:
        query = "SELECT count(*) FROM message WHERE session_id = ?"
        stored: int = sum(count for (count,) in self._rows(query, session_id))
        return stored or len(self._in_later_form(session_id))

    def last_first(self, session_id: str) -> Iterator[Record]:
        """Its messages without their parts."""
        return (_record(data) for (data,) in self._rows(_LAST_FIRST, session_id))

    def spenders(self) -> list[Any]:
        """Each session's id, folder, start and parent, and a stamp that changes as it spends."""
        return list(self._rows(_SPENDERS))

    def taken_back(self, session_id: str) -> list[Record]:
        """Each version of the messages that `/undo` has deleted, which the event log keeps."""
        if not any(self._rows("SELECT 1 FROM sqlite_master WHERE name = 'event'")):
            return []
        return [_record(info) for (info,) in self._rows(_TAKEN_BACK, session_id)]

    def family(self, session_id: str) -> list[str]:
        """A session, and then those of its subagents."""
        found = [session_id]
        for member in found:
            rows = self._rows("SELECT id FROM session WHERE parent_id = ?", member)
            found += [child for (child,) in rows if child != session_id]
        return found

    def root(self, session_id: str) -> str:
        line = [session_id]
        for member in line:
            rows = self._rows("SELECT parent_id FROM session WHERE id = ?", member)
            line += [parent for (parent,) in rows if parent and parent not in line]
        return line[-1]

    def titled(self, start: str, *, whole: bool) -> list[str]:
        test = "title = ?1" if whole else "substr(title, 1, length(?1)) = ?1"
        return [row[0] for row in self._rows(f"SELECT id FROM session WHERE {test}", start)]

    def prompts(self, session_id: str) -> list[str]:
        """The start of each text in the user's messages."""
        return [text for (text,) in self._rows(_PROMPTS, session_id) if text]

    def running_calls(self, tool: str, since: float) -> list[tuple[str, Record]]:
        """Session and arguments of each call of this tool that has not ended."""
        rows = self._rows(_RUNNING, since * 1000, tool)
        return [(row[0], _record(row[1] or "{}")) for row in rows]

    def prompted_since(self, session_id: str, moment: float) -> bool:
        """Whether it ends in a prompt that is newer than `moment`."""
        last = next(self.last_first(session_id), {})
        created = epoch(inside(last, "time").get("created"), 1000) or 0
        return last.get("role") == "user" and created > moment

    def uses_console(self) -> bool:
        """Whether its providers come from an OpenCode Console organisation."""
        return any(self._rows("SELECT 1 FROM account_state WHERE active_org_id IS NOT NULL"))


def _value(column: str) -> object:
    try:
        return json.loads(column)
    except (ValueError, RecursionError) as error:
        raise sqlite3.DataError(f"a row is not JSON ({error})") from None


def _record(column: str) -> Record:
    if not isinstance(value := _value(column), dict):
        raise sqlite3.DataError("a message or a part is not a JSON object")
    return value


@contextmanager
def reading(environ: Environ) -> Iterator[Store]:
    path = DATA.path(environ).absolute() / (environ.get("OPENCODE_DB") or "opencode.db")
    if not path.is_file():
        yield Store(None)
        return
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=15)) as database:
            database.row_factory = sqlite3.Row
            database.text_factory = lambda data: data.decode(errors="replace")
            database.execute("BEGIN")
            yield Store(database)
    except (sqlite3.Error, IndexError) as error:  # IndexError: a column
        hint = "Its format may have changed. Run `forkmux doctor --selftest`."
        raise ForkmuxError(f"OpenCode's database {path} cannot be read: {error}.", hint) from None
