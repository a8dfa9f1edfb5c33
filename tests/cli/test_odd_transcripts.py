"""Every verb on a transcript that cannot be read, and on one that holds terminal escapes."""

import json
import re
import sqlite3
from contextlib import closing

import pytest

from forkmux.agents.base import Handle
from forkmux.agents.catalog import Catalog

ESCAPES = "\x1b]0;title\x07\x1b[31m\x9b2J\x08"
SPEECH = {"type": "utterance", "speaker": "user", "text": "remember the plum"}


def as_lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def rewrite(world, row):
    """Put a conversation's messages into a form from the future."""
    name, agent = row["agent_id"], Catalog({}).get(row["agent"], world.env)
    handle = Handle(name, row["cwd"])
    if row["agent"] == "claude":
        agent.history.require(handle).write_text(
            as_lines({"parentUuid": None, "uuid": "a", **SPEECH})
        )
    elif row["agent"] == "opencode":
        path = world.home / ".local/share/opencode/opencode.db"
        with closing(sqlite3.connect(path)) as database, database:
            database.execute("DELETE FROM message WHERE session_id = ?", [name])
            later = "INSERT INTO session_message VALUES ('msg_1', ?, 'user', 1, 1, 1, ?)"
            database.execute(later, [name, json.dumps({"text": "remember the plum"})])
    else:
        path = agent.history.require(handle)
        path.write_text(path.read_text().partition("\n")[0] + "\n" + as_lines(SPEECH))


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "opencode"])
def test_a_stored_conversation_in_an_unknown_form_is_an_error_and_can_still_be_removed(
    world, root, agent
):
    world.install(agent)
    fork = world.fork("branch", root, "--to", agent, "--context", "history", "--name", "odd")
    rewrite(world, fork.row)

    def is_refused(*arguments):
        error = world.forkmux(*arguments, code=1).err
        return "form that forkmux does not know" in error and fork.row["agent_id"][:8] in error

    assert is_refused("read", "odd")
    assert is_refused("digest", "odd")
    assert is_refused("brief", "odd")
    assert is_refused("fork", "odd", "--to", "practice")
    assert is_refused("fork", "odd", "--at", "0")
    assert world.conversation("odd")["pane"] == fork.id
    assert "odd" in world.forkmux("tree", "odd").out
    dashboard = world.terminal("forkmux", size=(160, 40))
    dashboard.shows("odd")

    world.forkmux("stop", "odd")
    assert world.conversation("odd")["status"] == "closed"
    assert is_refused("read", "odd")
    world.fork("branch", "odd", "--context", "none", "--to", "practice")
    world.forkmux("rm", "odd", "--yes")
    assert world.conversation("odd") is None


def test_an_export_of_opencode_2_is_refused_by_name(world):
    export = {"info": {"id": "ses_1"}, "messages": [{"id": "msg_1", "type": "user", "text": "hi"}]}
    (world.project / "export.json").write_text(json.dumps(export, indent=2))
    error = world.forkmux("brief", "export.json", code=1).err
    assert ("export.json is in a form" in error, "OpenCode 2" in error) == (True, True)
    assert (
        "The input is in a form"
        in world.forkmux("digest", "-", stdin=json.dumps(export), code=1).err
    )


def test_no_escape_in_a_transcript_reaches_a_pipe_or_a_note(world, root):
    printing = "RUN: printf 'plum because \\033]0;title\\007\\033[31m\\302\\2332J\\010 so'"
    fork = world.fork("fork", root, "--name", "loud", "--prompt", printing)
    world.forkmux("wait", "loud")
    assert ESCAPES in world.forkmux("read", "loud", "--json").json["answer"]

    texts = [
        world.forkmux(*arguments).out
        for arguments in (
            ("digest", "loud"),
            ("digest", "loud", "--budget", "500"),
            ("brief", "loud"),
            ("read", "loud"),
            ("read", "loud", "--turns", "2"),
            ("search", "title", "DONE"),
        )
    ]
    texts += [world.forkmux(verb, "loud", "--json").json["text"] for verb in ("digest", "brief")]
    texts.append(world.forkmux("digest", "loud", "--json").json["turns"][-1]["answer"])
    world.forkmux("return", "loud")
    world.fork("fork", fork, "--context", "brief")
    texts += [next(world.root.rglob(name)).read_text() for name in ("RETURN*.md", "HANDOFF.md")]
    for text in texts:
        assert "title" in text
        assert not re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", text), text
