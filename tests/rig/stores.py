"""Putting a sample where its agent keeps conversations, with no agent running."""

import json
import sqlite3
from contextlib import closing

from forkmux.agents.base import Handle, NewTranscript
from forkmux.agents.kimi import home as kimi_home, wire
from forkmux.agents.opencode import copies, exports, store as opencode_store
from forkmux.model.conversation import Settings
from rig.fuzzing import as_json
from rig.samples import CWD, ID

NEW = NewTranscript(CWD, Settings(model="any/model"), "a note", lambda _: None)


class Store:
    def __init__(self, agent):
        self.agent, self.handle = agent, Handle(ID, CWD)
        self.path = self._place()
        self.path.parent.mkdir(parents=True, exist_ok=True)

    def _place(self):
        return self.agent.history.place_for(self.handle)

    def as_bytes(self, records):
        return b"".join(as_json(record) + b"\n" for record in records)

    def put(self, records):
        self.path.write_bytes(self.as_bytes(records))

    def turns_of_a_fork(self, keep):
        copy = Handle(self.agent.forker.fork(self.handle, NEW, keep), CWD)
        try:
            return self.agent.history.turns(copy)
        finally:
            self.agent.history.require(copy).unlink()


class Codex(Store):
    def _place(self):
        return self.agent.home / f"sessions/rollout-2026-01-01T00-00-00-{ID}.jsonl"


class Kimi(Store):
    def _place(self):
        session = kimi_home.Session(self.agent.home / "sessions" / kimi_home._key(CWD) / ID)
        session.folder.mkdir(parents=True)
        (session.folder / "state.json").write_text(json.dumps({"cwd": CWD}))
        return session.wire

    def turns_of_a_fork(self, keep):
        """Kimi Code itself makes the copy, and always of every turn."""
        copy = self.path.with_name("copy.jsonl")
        copy.write_bytes(self.path.read_bytes())
        wire.begin_fork(copy, "manual", NEW.note, may_plan=False)
        return wire.read(copy)[:keep]


class OpenCode(Store):
    """`path` is an export. `put` fills the database too."""

    _SESSION = "slug, title, version, agent, model, metadata, permission, parent_id, cost"
    _NUMBERS = "time_created time_updated tokens_input tokens_output tokens_reasoning "
    _NUMBERS += "tokens_cache_read tokens_cache_write"

    def __init__(self, agent):
        super().__init__(agent)
        self.handle = Handle("ses_1", CWD)
        numbers = ", ".join(f"{name} DEFAULT 0" for name in self._NUMBERS.split())
        with self.database() as database:
            database.executescript(f"""
                PRAGMA journal_mode = WAL;
                CREATE TABLE session (id, directory, revert, {self._SESSION}, {numbers});
                CREATE TABLE message (id, session_id, time_created, time_updated, data);
                CREATE TABLE part (id, message_id, session_id, time_updated, data);
            """)

    def _place(self):
        return opencode_store.DATA.path(self.agent.environ) / "export.json"

    def database(self):
        database = sqlite3.connect(self.path.with_name("opencode.db"))
        database.execute("PRAGMA synchronous = OFF")
        return closing(database)

    def as_bytes(self, records):
        return as_json({"info": records[0], "messages": records[1:]})

    def put(self, records):
        super().put(records)
        revert = records[0].get("revert") if isinstance(records[0], dict) else None
        with self.database() as database, database:
            for table in ("session", "message", "part"):
                database.execute(f"DELETE FROM {table}")
            session = "INSERT INTO session (id, directory, revert) VALUES ('ses_1', ?, ?)"
            database.execute(session, [CWD, as_json(revert).decode()])
            for number, message in enumerate(records[1:], 1):
                if isinstance(message, dict):
                    self._add(database, number, message.get("info"), message.get("parts"))

    def _add(self, database, number, info, parts):
        row = f"msg_{number}", number, as_json(info).decode()
        database.execute("INSERT INTO message VALUES (?, 'ses_1', ?, 0, ?)", row)
        for place, part in enumerate(parts if isinstance(parts, list) else ()):
            row = f"prt_{place}", f"msg_{number}", as_json(part).decode()
            database.execute("INSERT INTO part VALUES (?, ?, 'ses_1', 0, ?)", row)

    def turns_of_a_fork(self, keep):
        """As far as the file that `opencode import` is given."""
        copy, path = copies.Copy("title", NEW), self.path.with_name("copy.json")
        with opencode_store.reading(self.agent.environ) as kept, path.open("wb") as file:
            messages = copy.forked(kept.session("ses_1"), kept.messages("ses_1"), keep)
            exports.write(file, copy.info, messages)
        return exports.read(path)


def store_of(agent):
    return {"codex": Codex, "kimi": Kimi, "opencode": OpenCode}.get(agent.name, Store)(agent)
