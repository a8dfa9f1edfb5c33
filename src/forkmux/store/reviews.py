"""A review in progress: its comments, what has been viewed, and the opinions that are awaited."""

import json
from collections.abc import Sequence
from typing import Any

from forkmux.model import NamedTuple
from forkmux.model.review.comments import Comment, Side, Stage
from forkmux.store.database import Table


class Comments(Table[Comment]):
    name = "comments"
    fields = Comment._fields

    def of(self, conversation: str) -> list[Comment]:
        """Oldest first."""
        return self._select("WHERE conversation = ? ORDER BY created", conversation)

    def _encode(self, field: str, value: Any) -> object:
        return json.dumps(value) if field in ("path", "code") else value

    def _decode(self, row: Sequence[Any]) -> Comment:
        stored = dict(zip(self.fields, row, strict=True))
        return Comment._make(row)._replace(
            path=json.loads(stored["path"]),
            code=tuple(json.loads(stored["code"])),
            side=Side(stored["side"]),
            stage=Stage(stored["stage"]),
        )


class Mark(NamedTuple):
    """The user has reviewed the change from `base` to `tree`, in one file or in all."""

    conversation: str
    path: str  # "" for all
    created: float
    base: str
    tree: str
    version: str  # the file's mode and blob in `tree`


class Marks(Table[Mark]):
    name = "review_marks"
    fields = Mark._fields

    def of(self, conversation: str) -> list[Mark]:
        """Oldest first."""
        return self._select("WHERE conversation = ? ORDER BY created", conversation)

    def clear(self, conversation: str, path: str, version: str) -> None:
        query = "DELETE FROM review_marks WHERE conversation = ? AND path = ? AND version = ?"
        self._database.execute(query, [conversation, json.dumps(path), version])

    def _encode(self, field: str, value: Any) -> object:
        return json.dumps(value) if field == "path" else value

    def _decode(self, row: Sequence[Any]) -> Mark:
        mark = Mark._make(row)
        return mark._replace(path=json.loads(mark.path))


class Opinion(NamedTuple):
    id: str  # of the conversation that gives it
    conversation: str  # whose change it is about
    tree: str  # the files that it was shown


class Opinions(Table[Opinion]):
    name = "opinions"
    fields = Opinion._fields

    def of(self, conversation: str) -> list[Opinion]:
        return self._select("WHERE conversation = ?", conversation)

    def _decode(self, row: Sequence[Any]) -> Opinion:
        return Opinion._make(row)
