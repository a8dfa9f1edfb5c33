"""Codex's own queue of messages. It sends them when it can, also after a restart."""

import sqlite3
from contextlib import closing
from pathlib import Path

from forkmux.agents.codex.rollouts import SELFTEST
from forkmux.agents.kit import records
from forkmux.model.errors import ForkmuxError

_QUERY = "SELECT payload_json FROM queued_items WHERE thread_id = ?"


def waiting(folder: Path, thread: str) -> list[str]:
    """The texts that a thread has yet to be sent, less the white space around them."""
    path = folder.absolute() / "queue_1.sqlite"
    if not path.exists():
        return []
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
            rows = database.execute(_QUERY, [thread]).fetchall()
    except sqlite3.Error as error:
        raise ForkmuxError(f"Codex's queue cannot be read: {error}.", SELFTEST) from None
    inputs = (records.parse(payload.encode()).get("UserInput", {}) for (payload,) in rows)
    return [part.get("text", "").strip() for given in inputs for part in given.get("content", ())]
