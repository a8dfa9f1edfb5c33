"""The SQLite file and its migrations."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from forkmux.model import ForkmuxError
from forkmux.system import files

_MIGRATIONS = Path(__file__).with_name("migrations")
_TIMEOUT = 15  # seconds to wait for another writer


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
