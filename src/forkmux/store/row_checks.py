"""Whether a row still makes sense. SQLite notices damage to its own structure, and to no value."""

import json
import re
import sqlite3
from collections.abc import Callable, Mapping
from typing import Any

from forkmux.store.conversations import Conversations
from forkmux.store.database import DamagedRow
from forkmux.store.messages import Messages
from forkmux.store.notifications import Stage
from forkmux.store.operations import Phase
from forkmux.store.runs import Runs

Row = Mapping[str, Any]
# Raises if the code that reads a step would not know this kind, or these fields.
StepReader = Callable[[str, dict[str, Any]], object]

_RECORDS = {table.name: table for table in (Conversations, Messages, Runs)}
_FREE_TEXT = ("excerpt", "question", "command", "last_lines", "text", "problem")
_TIMES = ("created", "started", "ended", "sent", "seen", "settings_seen", "deleted")
_PROCESSES = ("owner", "supervisor")
# Of the fields of steps.
_FORMS = {"base": r"refs/forkmux/\w+/base", "saved": r"refs/forkmux/\w+/saved", "common": r"/.+"}


def is_sound(database: sqlite3.Connection, table: str, row: Row, read_step: StepReader) -> bool:
    if not all(_is_plausible(column, value) for column, value in row.items() if value is not None):
        return False
    try:
        if records := _RECORDS.get(table):
            records(database).decoded([[row.get(field) for field in records.fields]])
        elif table == "steps":
            read_step(row["kind"], data := json.loads(row["data"]))
            return all(re.fullmatch(form, data[key]) for key, form in _FORMS.items() if key in data)
        elif table == "operations":
            Phase(row["state"])
        elif table == "attention":
            Stage(row["stage"])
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
