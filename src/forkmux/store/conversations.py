"""The conversations that forkmux tracks. A deleted one is hidden until it is dropped."""

import json
import time
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from forkmux.model.conversation import Account, Conversation, Kind, Permission, Settings, Worktree
from forkmux.model.shipping import Landing, PullRequest, RemoteBranch
from forkmux.store.database import Table

_RECORDS = ("account", "worktree", "landing", "remote_branch", "pull_request")


class Conversations(Table[Conversation]):
    name = "conversations"
    fields = Conversation._fields

    def all(self) -> list[Conversation]:
        """Oldest first."""
        return self._select("WHERE deleted IS NULL ORDER BY created")

    def on_hosts(self) -> list[Conversation]:
        return self._select("WHERE deleted IS NULL AND host IS NOT NULL ORDER BY created")

    def removed(self) -> list[Conversation]:
        """The deleted forks that `undo` can still bring back."""
        return self._select("WHERE deleted IS NOT NULL AND kind != ? ORDER BY created", Kind.ROOT)

    def get(self, record_id: str, *, deleted: bool = False) -> Conversation | None:
        return self._first("WHERE id = ? AND (deleted IS NULL OR ?)", record_id, deleted)

    def replacement_of(self, conversation: Conversation) -> Conversation | None:
        """The one that took its place, or the next after that which has not been deleted."""
        later = self.get(conversation.replaced_by or "", deleted=True)
        while later and self.hidden(later.id):
            later = self.get(later.replaced_by or "", deleted=True)
        return later

    def hidden(self, record_id: str) -> Conversation | None:
        return self._first("WHERE id = ? AND deleted IS NOT NULL", record_id)

    def named(self, name: str) -> Conversation | None:
        return self._first("WHERE name = ? AND deleted IS NULL", name)

    def is_deleted_name(self, name: str) -> bool:
        return self._first("WHERE name = ? AND deleted IS NOT NULL", name) is not None

    def removed_as(self, ref: str, *, prefix: bool = False) -> Conversation | None:
        """A deleted fork with this id or agent's id. A root is never deleted, only untracked."""
        fits = "instr(id, ?) = 1 OR instr(agent_id, ?) = 1" if prefix else "id = ? OR agent_id = ?"
        where = f"WHERE deleted IS NOT NULL AND kind != ? AND ({fits})"
        return self._first(where, Kind.ROOT, ref, ref)

    def lost_its_transcript(self, record_id: str) -> bool:
        """Whether a deletion, perhaps still under way, has taken its transcript."""
        return self._has_step("removal.TranscriptDeleted", record_id)

    def is_being_made(self, record_id: str) -> bool:
        """Its maker is still at work, and has not opened it yet."""
        query = (
            "SELECT 1 FROM steps JOIN operations ON operations.id = steps.operation"
            " WHERE state = 'running' AND steps.kind = 'opening.ConversationAdded'"
            " AND instr(data, :id) AND NOT EXISTS (SELECT 1 FROM runs WHERE conversation = :id)"
        )
        return self._database.execute(query, {"id": record_id}).fetchone() is not None

    def is_being_added(self, record_id: str) -> bool:
        """The operation that makes it has yet to stand."""
        return self._has_step("opening.ConversationAdded", record_id)

    def _has_step(self, kind: str, record_id: str) -> bool:
        query = "SELECT 1 FROM steps WHERE kind = ? AND instr(data, ?)"
        return self._database.execute(query, [kind, json.dumps(record_id)]).fetchone() is not None

    def below(self, record_id: str) -> set[str]:
        """The ids of its descendants, deleted ones included."""
        query = (
            "WITH RECURSIVE below(id) AS (VALUES (?) UNION SELECT c.id FROM conversations c"
            " JOIN below ON c.parent = below.id) SELECT id FROM below"
        )
        return {found for (found,) in self._database.execute(query, [record_id])} - {record_id}

    def set_settings(self, record_id: str, settings: Settings) -> None:
        self.update(record_id, settings=settings, settings_seen=time.time())

    def naming(self, file_name: str) -> set[str]:
        """The ids of those whose settings name a file, deleted ones included."""
        query = "SELECT id FROM conversations WHERE instr(settings, ?)"
        return {found for (found,) in self._database.execute(query, [file_name])}

    def with_agent_id(self, agent_id: str) -> Conversation | None:
        return self._first("WHERE agent_id = ? AND deleted IS NULL", agent_id)

    def with_base(self, ref: str) -> Conversation | None:
        """The one whose worktree has this base, even if it is deleted."""
        return self._first("WHERE instr(worktree, ?)", json.dumps(ref))

    def with_worktree(self, path: str) -> Conversation | None:
        """Even if it is deleted."""
        return self._first("WHERE instr(worktree, ?)", f'"path": {json.dumps(path)}')

    def starting_with(self, prefix: str) -> list[Conversation]:
        """Those whose own id, or whose agent's id, starts with `prefix`."""
        clause = "WHERE deleted IS NULL AND (instr(id, ?) = 1 OR instr(agent_id, ?) = 1)"
        return self._select(clause, prefix, prefix)

    def names(self) -> set[str]:
        rows = self._database.execute("SELECT name FROM conversations WHERE deleted IS NULL")
        return {name for (name,) in rows}

    def ports(self) -> dict[str, int]:
        """By the conversation's id, deleted ones included."""
        query = "SELECT id, port FROM conversations WHERE port IS NOT NULL"
        return dict(self._database.execute(query).fetchall())

    def release_a_port(self) -> bool:
        """That of the fork which was deleted longest ago. False if no deleted one has any."""
        if oldest := self._first("WHERE deleted IS NOT NULL AND port IS NOT NULL ORDER BY deleted"):
            self.update(oldest.id, port=None)
        return oldest is not None

    def drop(self, record_id: str) -> None:
        """One whose place it had taken now leads to the one that has taken its own."""
        if (row := self.get(record_id, deleted=True)) and row.replaced_by:
            query = "UPDATE conversations SET replaced_by = ? WHERE replaced_by = ?"
            self._database.execute(query, [row.replaced_by, record_id])
        super().drop(record_id)

    def drop_if_childless(self, record_id: str) -> None:
        """Take its tracking back. A root that an earlier deletion untracked is hidden again."""
        if self._has_step("removal.Hidden", record_id):
            if not self._first("WHERE parent = ? AND deleted IS NULL", record_id):
                self.update(record_id, deleted=time.time())
            return
        self._database.execute(
            "DELETE FROM conversations WHERE id = :id"
            " AND NOT EXISTS (SELECT 1 FROM conversations WHERE parent = :id)",
            {"id": record_id},
        )

    def _encode(self, field: str, value: Any) -> object:
        if field == "settings":
            return json.dumps({k: v for k, v in value._asdict().items() if k != "files"})
        if field in _RECORDS:
            return value and json.dumps(value._asdict())
        return (json.dumps(value) if value else None) if field == "lane" else value

    def _decode(self, row: Sequence[Any]) -> Conversation:
        values = list(row)
        for place, decode in _DECODERS:
            values[place] = decode(values[place])
        return Conversation._make(values)


# Most rows share these values, and decoding them is most of the cost of a large tree.
@lru_cache(maxsize=64)
def _settings(text: str) -> Settings:
    data = json.loads(text)
    permission = None if data["permission"] is None else Permission(data["permission"])
    options = tuple(data["options"])
    # The first release stored the mask, and no field.
    masked = data.get("masked", any("[masked]" in option for option in options))
    later = {field: data.get(field, False) for field in ("narrowed", "assumed")}
    return Settings(data["model"], permission, tuple(data["mode"]), options, masked, **later)


@lru_cache(maxsize=64)
def _account(text: str) -> Account:
    data = json.loads(text)
    return Account(data["variables"], tuple(data["key_names"]))


_BY_FIELD: dict[str, Callable[[Any], object]] = {
    "kind": {kind.value: kind for kind in Kind}.__getitem__,  # quicker than Kind()
    "settings": _settings,
    "account": _account,
    "owned": bool,
    "worktree": lambda text: text and Worktree(**json.loads(text)),
    "landing": lambda text: text and Landing(**json.loads(text)),
    "remote_branch": lambda text: text and RemoteBranch(**json.loads(text)),
    "pull_request": lambda text: text and PullRequest(**json.loads(text)),
    "lane": lambda text: tuple(json.loads(text)) if text else (),
}
_DECODERS = [(Conversation._fields.index(field), decode) for field, decode in _BY_FIELD.items()]
