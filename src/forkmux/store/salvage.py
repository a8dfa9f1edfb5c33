"""Finding the rows of a database that make no sense, and rebuilding it from the rest."""

import json
import re
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from forkmux.model import NamedTuple
from forkmux.store import database, inbox, messages, notifications, operations, runs
from forkmux.store.conversations import Conversations
from forkmux.store.database import DamagedRow
from forkmux.store.go_on import limits

_LONGEST_GAP = 20_000  # rows in a row that cannot be read, before the rest counts as lost
Row = Mapping[str, Any]
# Raises if the code that reads a step would not know this kind, or these fields.
StepReader = Callable[[str, dict[str, Any]], object]

_TABLES = (Conversations, messages.Messages, runs.Runs, inbox.Inbox, inbox.Roots, limits.Limits)
_RECORDS = {table.name: table for table in _TABLES}
_FREE_TEXT = ("excerpt", "question", "command", "last_lines", "text", "problem")
_TIMES = (
    *("created", "started", "ended", "sent", "seen", "settings_seen", "deleted"),
    *("written", "read_after", "dismissed", "asked", "remarked", "since", "resets", "lifted"),
)
_PROCESSES = ("owner", "supervisor", "process", "pane_process")
# Of the fields of steps.
_FORMS = {"base": r"refs/forkmux/\w+/base", "saved": r"refs/forkmux/\w+/saved", "common": r"/.+"}


class Salvaged(NamedTuple):
    conversations: int
    kept: Path  # the damaged file
    dropped: list[str]  # what each row that made no sense was, as far as that can be told


def damage(path: Path, read_step: StepReader) -> str | None:
    """What is wrong with the file, if anything."""
    try:
        with closing(sqlite3.connect(path)) as connection:
            (verdict,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
            if verdict != "ok":
                return str(verdict).splitlines()[-1]
            # A newer forkmux may store what this one cannot read.
            if database.is_from_newer(connection):
                return None
            connection.text_factory = _text
            for table in _tables(connection):
                for row in _rows(connection, table):
                    if row is None or not _is_sound(connection, table, row, read_step):
                        return f"a row of {table} cannot be read"
    except sqlite3.DatabaseError as error:
        if not database.is_damage(error):
            raise
        return str(error)
    return None


def rebuild(path: Path, read_step: StepReader) -> Salvaged:
    """The damaged file is copied aside first, and replaced in one step at the end."""
    kept = path.with_name(f"{path.stem}.damaged-{time.strftime('%Y%m%d-%H%M%S')}.db")
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        scratch, fresh = Path(folder, "old.db"), Path(folder, "new.db")
        for suffix in ("", "-wal"):
            if (part := Path(f"{path}{suffix}")).exists():
                shutil.copy(part, f"{kept}{suffix}")
                shutil.copy(part, f"{scratch}{suffix}")  # reading it may write to it
        with closing(sqlite3.connect(scratch)) as old, closing(database.connect(fresh)) as new:
            dropped = _copy_rows(old, new, read_step)
            (count,) = new.execute("SELECT count(*) FROM conversations").fetchone()
        for suffix in ("-wal", "-shm"):
            Path(f"{path}{suffix}").unlink(missing_ok=True)
        fresh.replace(path)
    return Salvaged(count, kept, dropped)


def _copy_rows(old: sqlite3.Connection, new: sqlite3.Connection, reader: StepReader) -> list[str]:
    try:
        old.execute("PRAGMA writable_schema = ON")  # or else a file that was cut short is refused
        present = _tables(old)
    except sqlite3.DatabaseError:
        return []
    old.text_factory = _text
    new.execute("PRAGMA foreign_keys = OFF")
    dropped, incomplete = [], []
    with database.transaction(new):
        for table in (name for name in _tables(new) if name in present):
            for row in _rows(old, table):
                if row and _is_sound(new, table, row, reader) and _insert(new, table, row):
                    continue
                if row:
                    dropped.append(_described(table, row))
                if table == "steps":
                    incomplete.append(row and row["operation"])
        # Reversing an operation with steps missing would do harm. None may be any of them.
        for operation in set(incomplete):
            new.execute("DELETE FROM operations WHERE :id IS NULL OR id = :id", {"id": operation})
        for table, number, *_ in new.execute("PRAGMA foreign_key_check").fetchall():
            new.execute(f"DELETE FROM {table} WHERE rowid = ?", [number])
    return dropped


def _tables(connection: sqlite3.Connection) -> list[str]:
    rows = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
    return [name for (name,) in rows if not name.startswith("sqlite_")]


def _text(data: bytes) -> str | bytes:
    """Text that is no longer UTF-8 stays bytes, so that the rest of its row can be looked at."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data


def _insert(new: sqlite3.Connection, table: str, row: dict[str, Any]) -> bool:
    columns, marks = ", ".join(row), ", ".join("?" * len(row))
    insert = f"INSERT OR IGNORE INTO {table} ({columns}) VALUES ({marks})"
    return bool(new.execute(insert, list(row.values())).rowcount)


def _described(table: str, row: dict[str, Any]) -> str:
    if table == "conversations" and isinstance(name := row["name"], str) and name.isprintable():
        return f"the conversation {name}"
    return "an operation for `undo`" if table in ("operations", "steps") else f"a row of {table}"


def _rows(old: sqlite3.Connection, table: str) -> Iterator[dict[str, Any] | None]:
    """One query for each row, so as to get past a bad page. None stands for a failed one."""
    position = gap = 0
    while gap < _LONGEST_GAP:
        try:
            query = f"SELECT rowid, * FROM {table} WHERE rowid >= ? LIMIT 1"
            cursor = old.execute(query, [position + 1])
            if (row := cursor.fetchone()) is None:
                return
        except sqlite3.DatabaseError:
            position, gap = position + 1, gap + 1
            yield None
        else:
            position, gap = max(row[0], position + 1), 0
            yield dict(zip([column[0] for column in cursor.description[1:]], row[1:], strict=True))


def _is_sound(database: sqlite3.Connection, table: str, row: Row, read_step: StepReader) -> bool:
    """SQLite notices damage to its own structure, and to no value."""
    if not all(_is_plausible(column, value) for column, value in row.items() if value is not None):
        return False
    try:
        if records := _RECORDS.get(table):
            records(database).decoded([[row.get(field) for field in records.fields]])
        elif table == "steps":
            read_step(row["kind"], data := json.loads(row["data"]))
            return all(re.fullmatch(form, data[key]) for key, form in _FORMS.items() if key in data)
        elif table == "operations":
            operations.Phase(row["state"])
        elif table == "attention":
            notifications.Stage(row["stage"])
    except (DamagedRow, AttributeError, KeyError, TypeError, ValueError):
        return False
    return True


def _is_plausible(column: str, value: object) -> bool:
    if column in _TIMES:
        return isinstance(value, int | float) and 0 <= value < 1e11
    if column in _PROCESSES:
        return isinstance(value, str) and re.fullmatch(r"\d+(:[\w.:-]*)?", value) is not None
    if isinstance(value, str):
        return column in _FREE_TEXT or "\0" not in value
    return not isinstance(value, bytes)
