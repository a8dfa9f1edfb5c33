"""What is known about forks that are out of sight, so that each event is announced once."""

import sqlite3
from enum import StrEnum


class Stage(StrEnum):
    PROMPTED = "prompted"  # it was sent a message, and has not been seen at work yet
    WORKING = "working"
    TOLD = "told"  # it waits, and the user knows


def stages(database: sqlite3.Connection) -> dict[str, Stage]:
    rows = database.execute("SELECT conversation, stage FROM attention")
    return {conversation: Stage(stage) for conversation, stage in rows}


def move(database: sqlite3.Connection, key: str, old: Stage | None, new: Stage | None) -> bool:
    """False if another process moved it first. None is no row."""
    if old is None:
        change = "INSERT OR IGNORE INTO attention SELECT id, :new FROM conversations WHERE id = :id"
    elif new is None:
        change = "DELETE FROM attention WHERE conversation = :id AND stage = :old"
    else:
        change = "UPDATE attention SET stage = :new WHERE conversation = :id AND stage = :old"
    return database.execute(change, {"id": key, "old": old, "new": new}).rowcount > 0
