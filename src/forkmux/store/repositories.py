"""What the user has agreed to, and been told, for each repository. One is its git folder."""

import os
import sqlite3
from pathlib import Path


def trust(database: sqlite3.Connection, repository: Path, digest: str) -> None:
    query = "INSERT OR IGNORE INTO trusted_files VALUES (?, ?)"
    database.execute(query, [_key(repository), digest])


def trusted(database: sqlite3.Connection, repository: Path) -> set[str]:
    """The digests of its .forkmux.toml."""
    query = "SELECT digest FROM trusted_files WHERE repository = ?"
    return {digest for (digest,) in database.execute(query, [_key(repository)])}


def distrust(database: sqlite3.Connection, repository: Path) -> None:
    database.execute("DELETE FROM trusted_files WHERE repository = ?", [_key(repository)])


def is_first_init_hint(database: sqlite3.Connection, repository: Path) -> bool:
    """True only once."""
    query = "INSERT OR IGNORE INTO init_hints VALUES (?)"
    return bool(database.execute(query, [_key(repository)]).rowcount)


def _key(repository: Path) -> str:
    return os.fsencode(repository).decode(errors="backslashreplace")
