"""A table whose columns are the fields of a record."""

import sqlite3
from collections.abc import Sequence
from typing import Any, ClassVar, Generic, TypeVar

from forkmux.store.database import DamagedRow

Record = TypeVar("Record", bound=tuple[Any, ...])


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
