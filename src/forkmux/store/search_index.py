"""The full-text index. It is a cache in a file of its own, and can be deleted at any time."""

import os
import sqlite3
from collections.abc import Callable, Collection, Iterable
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from forkmux.model import NamedTuple, passages
from forkmux.store.database import is_damage, transaction
from forkmux.system import paths

T = TypeVar("T")

_FORMAT = 2  # raise it when the schema, or what goes into it, changes
# Marks are the vowels of many scripts, so they are part of a word. Those that style emoji are not.
_WORDS = "unicode61 remove_diacritics 2 categories 'L* N* Co M*' separators '\ufe0e\ufe0f\u20e3'"
_SCHEMA = f"""
BEGIN;
CREATE TABLE entries (
    number INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    stamp TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    cwd TEXT NOT NULL,
    title TEXT NOT NULL,
    turns INTEGER NOT NULL
);
CREATE VIRTUAL TABLE texts USING fts5(text, tokenize = "{_WORDS}");
PRAGMA user_version = {_FORMAT};
COMMIT;
"""


class Entry(NamedTuple):
    key: str
    stamp: str  # of the transcript, when it was read
    agent_id: str
    cwd: str
    title: str
    turns: int


class Index:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._database = self._connect()

    def close(self) -> None:
        self._database.close()

    def prepare(self) -> None:
        if self._database.execute("PRAGMA user_version").fetchone()[0] != _FORMAT:
            self.start_over()

    def start_over(self) -> None:
        self.close()
        self._path.unlink()
        self._database = self._connect()
        self._database.executescript(_SCHEMA)

    def entries(self) -> dict[str, Entry]:
        rows = self._database.execute(f"SELECT {', '.join(Entry._fields)} FROM entries")
        return {row[0]: Entry._make(row) for row in rows}

    def put(self, documents: Iterable[tuple[Entry, str]]) -> None:
        with transaction(self._database):
            for entry, text in documents:
                self._delete(entry.key)
                insert = "INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?)"
                added = self._database.execute(insert, entry)
                values = added.lastrowid, text
                self._database.execute("INSERT INTO texts (rowid, text) VALUES (?, ?)", values)

    def forget(self, keys: Collection[str]) -> None:
        """Leave no word of these in the file. FTS5 keeps deleted words until it is optimized."""
        with transaction(self._database):
            for key in keys:
                self._delete(key)
            self._database.execute("INSERT INTO texts (texts) VALUES ('optimize')")

    def ranks(self, query: passages.Query) -> dict[str, float]:
        """The keys that match. The lower the rank, the better."""
        conditions = ["texts MATCH ?"] if query.expression else []
        conditions += ["instr(text, ?)" for _ in query.symbols]
        rank = "rank" if query.expression else "0"
        rows = self._database.execute(
            f"SELECT key, {rank} FROM texts CROSS JOIN entries ON number = texts.rowid"
            f" WHERE {' AND '.join(conditions)}",
            [*filter(None, [query.expression]), *query.symbols],
        )
        return dict(rows)

    def marked(self, key: str, query: passages.Query) -> str:
        """Its text, with OPEN and CLOSE around the words. Empty if it does not have them all."""
        row = "rowid = (SELECT number FROM entries WHERE key = ?)"
        if query.expression:
            select = f"SELECT highlight(texts, 0, ?, ?) FROM texts WHERE texts MATCH ? AND {row}"
            values = [passages.OPEN, passages.CLOSE, query.expression, key]
        else:
            select, values = f"SELECT text FROM texts WHERE {row}", [key]
        return "".join(text for (text,) in self._database.execute(select, values))

    def _connect(self) -> sqlite3.Connection:
        os.close(os.open(self._path, os.O_CREAT | os.O_RDONLY, 0o600))
        database = sqlite3.connect(self._path, isolation_level=None)
        database.execute("PRAGMA secure_delete = ON")
        return database

    def _delete(self, key: str) -> None:
        number = "(SELECT number FROM entries WHERE key = ?)"
        self._database.execute(f"DELETE FROM texts WHERE rowid = {number}", [key])
        self._database.execute("DELETE FROM entries WHERE key = ?", [key])


def path() -> Path:
    return paths.state_dir() / "search.db"


def using(work: Callable[[Index], T]) -> T:
    """For one process at a time. If the file turns out damaged, `work` gets an empty one."""
    with closing(Index(path())) as index:
        try:
            index.prepare()
            return work(index)
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
        index.start_over()
        return work(index)
