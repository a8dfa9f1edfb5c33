"""Changes to files. These two are public: their fields are JSON keys, and part of the API."""

from typing import NamedTuple


class Change(NamedTuple):
    path: str
    status: str  # added, deleted, renamed or modified
    added: int | None  # lines; None for a binary file
    deleted: int | None
    renamed_from: str | None = None


class Commit(NamedTuple):
    id: str
    subject: str
