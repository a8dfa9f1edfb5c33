"""All that a user could notice, read once nothing is under way any more."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from forkmux.core.conversations import successors
from forkmux.model.conversation import Conversation, Kind
from soak import edits


class Row(NamedTuple):
    listed: dict  # by `ls --json`
    stored: Conversation
    is_replaced: bool
    home: Path  # of the account that it runs in
    agent_id: str | None

    id = property(lambda self: self.stored.id)
    name = property(lambda self: self.stored.name)
    host = property(lambda self: self.stored.host)
    pane = property(lambda self: self.listed["pane"])
    folder = property(lambda self: Path(self.listed["cwd"]))
    origin = property(lambda self: Path(self.stored.worktree.origin))
    has_worktree = property(lambda self: bool(self.stored.worktree))
    is_root = property(lambda self: self.stored.kind is Kind.ROOT)
    is_open = property(lambda self: self.listed["status"] not in ("closed", "failed"))
    is_agent = property(lambda self: not self.stored.is_dev_server)

    def prompts(self):
        """From the agent's own file, and not as forkmux reads it."""
        path = self.home / f".practice/conversations/{self.agent_id}.jsonl"
        entries = map(json.loads, path.read_text().splitlines())
        return [entry["text"] for entry in entries if entry["role"] == "user"]

    def live(self):
        """What its agent last said of itself."""
        files = sorted(self.home.glob(".practice/live/*.json"), key=lambda f: -f.stat().st_mtime)
        states = (json.loads(file.read_text()) for file in files)
        return next((state for state in states if state["id"] == self.agent_id), {})


class State(NamedTuple):
    rows: dict[str, Row]
    messages: dict[str, list[int]]  # that each conversation has had, in order
    files: dict[Path, frozenset[int]]  # the edits in each checkout
    git: dict[str, str]  # what only the user may change in their checkout
    undoable: set[int]

    def subtree(self, key):
        below = (row.id for row in self.rows.values() if row.stored.parent == key)
        return {key}.union(*map(self.subtree, below))


def read_rows(app, host, listing):
    there = agent_ids(host)
    rows = {}
    for listed in listing:
        stored = app.conversations.get(listed["id"])
        assert stored, f"a conversation from nowhere: {listed}"
        is_replaced = successors.in_place_of(app, stored).id != stored.id
        place = (host.home, there.get(stored.id)) if stored.host else (Path.home(), stored.agent_id)
        rows[stored.id] = Row(listed, stored, is_replaced, *place)
    return rows


def read(app, world, rows):
    folders = {world.project, *(row.folder for row in rows.values() if row.has_worktree)}
    return State(
        rows,
        {key: messages_in(row.prompts()) for key, row in rows.items() if row.is_agent},
        {folder: edits.in_folder(folder) for folder in folders},
        _git_state(world),
        {operation.id for operation in app.operations.done()},
    )


def messages_in(prompts):
    """A message has the number of its step. forkmux's own words may quote one."""
    users = (re.sub(r"(?s)\[forkmux\].*?\[/forkmux\]", "", prompt).strip() for prompt in prompts)
    pattern = r"\Amessage (\d+);|comment (\d+);"
    return [int(one or other) for text in users for one, other in re.findall(pattern, text)]


def agent_ids(account):
    """Of its conversations, by forkmux's id. A command for this would cost a start of Python."""
    return dict(query(account, "SELECT id, agent_id FROM conversations WHERE deleted IS NULL"))


def query(account, statement):
    if not (path := account.state / "forkmux.db").exists():
        return []
    with closing(sqlite3.connect(path, timeout=60)) as database:
        return database.execute(statement).fetchall()


def _git_state(world):
    logs = world.project / ".git/logs"
    stash = logs / "refs/stash"
    return {
        "HEAD": (world.project / ".git/HEAD").read_text() + world.git("rev-parse", "HEAD"),
        "index": world.git("ls-files", "--stage"),
        "stash": stash.read_text() if stash.exists() else "",
    }
