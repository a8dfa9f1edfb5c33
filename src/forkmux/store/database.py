"""The SQLite file: its migrations, and tables whose columns are the fields of a record."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from forkmux.model import ForkmuxError
from forkmux.system import files

_MIGRATIONS = Path(__file__).with_name("migrations")
_TIMEOUT = 15  # seconds to wait for another writer
Record = TypeVar("Record", bound=tuple[Any, ...])


class DamagedRow(sqlite3.DatabaseError):
    """SQLite keeps no checksums, so it hands over a row whose bytes have been overwritten."""


def connect(path: Path) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=_TIMEOUT, isolation_level=None)
    scripts = _scripts()
    if _version(database) != len(scripts):
        with files.locked(path.with_suffix(".lock")):
            _migrate(database, path, scripts)
    database.executescript("PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL")
    return database


@contextmanager
def transaction(database: sqlite3.Connection) -> Iterator[None]:
    database.execute("BEGIN IMMEDIATE")
    with database:
        yield


def is_damage(error: sqlite3.Error) -> bool:
    if isinstance(error, DamagedRow) or str(error).startswith("Could not decode to UTF-8"):
        return True
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def is_from_newer(database: sqlite3.Connection) -> bool:
    return _version(database) > len(_scripts())


def _scripts() -> list[str]:
    return sorted(name for name in os.listdir(_MIGRATIONS) if name.endswith(".sql"))


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def _migrate(database: sqlite3.Connection, path: Path, scripts: list[str]) -> None:
    version = _version(database)
    if version > len(scripts):
        cause = f"{path} is from a newer forkmux (format {version}; this one reads {len(scripts)})."
        raise ForkmuxError(cause, "Run `forkmux update`. The file was not changed.")
    if 0 < version < len(scripts):
        with closing(sqlite3.connect(path.with_suffix(f".v{version}.backup"))) as backup:
            database.backup(backup)
    database.execute("PRAGMA journal_mode = WAL")
    for number, name in enumerate(scripts[version:], version + 1):
        script = (_MIGRATIONS / name).read_text("utf-8")
        with database:
            database.executescript(f"BEGIN IMMEDIATE; {script}; PRAGMA user_version = {number}")


class Table(Generic[Record]):
    name: ClassVar[str]
    fields: ClassVar[tuple[str, ...]]

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def _decode(self, row: Sequence[Any]) -> Record:
        raise NotImplementedError

    def _encode(self, field: str, value: Any) -> object:
        return value

    def _select(self, clause: str, *values: object) -> list[Record]:
        query = f"SELECT {', '.join(self.fields)} FROM {self.name} {clause}"
        return self.decoded(self._database.execute(query, values).fetchall())

    def decoded(self, rows: Sequence[Sequence[Any]]) -> list[Record]:
        try:
            return [self._decode(row) for row in rows]
        except (KeyError, TypeError, ValueError) as error:
            raise DamagedRow(f"a row of {self.name} cannot be read") from error

    def _first(self, clause: str, *values: object) -> Record | None:
        return next(iter(self._select(f"{clause} LIMIT 1", *values)), None)

    def get(self, record_id: str) -> Record | None:
        return self._first("WHERE id = ?", record_id)

    def add(self, record: Record) -> None:
        marks = ", ".join("?" * len(self.fields))
        self._database.execute(
            f"INSERT INTO {self.name} ({', '.join(self.fields)}) VALUES ({marks})",
            [self._encode(field, value) for field, value in zip(self.fields, record, strict=True)],
        )

    def update(self, record_id: str, **changes: object) -> None:
        columns = ", ".join(f"{field} = ?" for field in changes)
        self._database.execute(
            f"UPDATE {self.name} SET {columns} WHERE id = ?",
            [*(self._encode(field, value) for field, value in changes.items()), record_id],
        )

    def replace_all(self, field: str, old: object, new: object) -> None:
        self._database.execute(f"UPDATE {self.name} SET {field} = ? WHERE {field} = ?", [new, old])

    def drop(self, record_id: str) -> None:
        self._database.execute(f"DELETE FROM {self.name} WHERE id = ?", [record_id])
