"""On a host: the requests that it has acted on."""

import sqlite3
import time

_KEPT = 30 * 86400  # seconds


def is_new(database: sqlite3.Connection, key: str, stamp: float = 0) -> bool:
    """Note a request. False if one with this key, and no earlier a stamp, has been noted."""
    now = time.time()
    database.execute("DELETE FROM receipts WHERE received < ?", [now - _KEPT])
    query = (
        "INSERT INTO receipts VALUES (:key, :stamp, :now) ON CONFLICT (id)"
        " DO UPDATE SET stamp = :stamp, received = :now WHERE stamp < :stamp"
    )
    return bool(database.execute(query, {"key": key, "stamp": stamp, "now": now}).rowcount)


def is_overtaken(database: sqlite3.Connection, key: str, stamp: float) -> bool:
    """Note a request, unless one with this key and a later stamp has come before it."""
    is_new(database, key, stamp)
    query = "SELECT 1 FROM receipts WHERE id = ? AND stamp > ?"
    return database.execute(query, [key, stamp]).fetchone() is not None


def has(database: sqlite3.Connection, key: str) -> bool:
    return database.execute("SELECT 1 FROM receipts WHERE id = ?", [key]).fetchone() is not None
