"""What is particular to OpenCode, on the real one. It is slow to start, so scenarios are long."""

import json
import os
import signal
import sqlite3
import threading
from contextlib import closing

import psutil
import pytest

from forkmux.agents.base import Handle, NewTranscript
from forkmux.agents.catalog import Catalog
from forkmux.model.conversation import Settings
from forkmux.model.errors import ForkmuxError, NotFound
from forkmux.model.turns import Turn
from rig import eventually

HOSTILE = 'it\'s "$(touch ran)" !`touch ran` $ARGUMENTS @README.md'


@pytest.fixture
def opencode(world):
    world.install("opencode")
    return Catalog({}).get("opencode", world.env)


def query(world, sql, *values):
    with closing(sqlite3.connect(world.home / ".local/share/opencode/opencode.db")) as database:
        return database.execute(sql, values).fetchall()


def command(chat, text):
    """Type one of OpenCode's own commands, and pick it from the completions."""
    chat.type(text)
    eventually(lambda: chat.screen().count(text) > 1, chat.screen)
    chat.keys("Enter")


@pytest.mark.extended
def test_without_setup_the_conversation_on_screen_is_found_and_a_tool_call_forks_it(world):
    parent = world.start("opencode")
    refusal = world.forkmux("child", "--from", parent.id, "too early", code=1)
    assert "first message" in refusal.err
    parent.ask("about plums")
    plums = eventually(lambda: parent.now()["agent_id"])

    # The scripted model gives both the same title.
    command(parent, "/new")
    parent.hides("about plums")
    assert parent.now()["agent_id"] is None
    parent.ask("about pears")
    assert eventually(lambda: parent.now()["agent_id"]) != plums

    for text in ("/status", "exit", "see @README.md"):
        world.forkmux("send", parent.id, "--", text)
        world.forkmux("wait", parent.id)
        assert world.request(text).prompt.strip("\u200b ") == text

    parent.say("RUN: touch never")
    parent.answer("Escape")
    parent.becomes("idle")
    assert not (world.project / "never").exists()

    parent.say("RUN: child count the pears")
    request = world.request_for("count the pears")
    assert request.texts("user")[0] == "about pears"
    assert "forked during this call" in request.texts("tool")[-1]
    assert "do not run it again" in " ".join(request.texts("system"))
    parent.shows("DONE:")
    (child,) = [row for row in world.conversations() if row["parent"]]
    world.chat(child).becomes("idle")
    assert len(world.panes()) == 2
    assert len(query(world, "SELECT id FROM session")) == 3


@pytest.mark.extended
def test_slash_child_costs_no_model_call_and_keeps_text_text(world, opencode, app):
    world.set_up()
    parent = world.start("opencode", "--model", "scripted/two")
    parent.ask("about plums")
    assert not [c for c in psutil.Process(parent.pid).net_connections() if c.status == "LISTEN"]

    parent.keys("Tab")  # which OpenCode records only with the next prompt
    parent.shows("Plan ·")
    before = len(world.model.requests)
    parent.enter(f"/child --name helper {HOSTILE} ")
    request = world.request("$ARGUMENTS")
    assert request.texts("user") == ["about plums", HOSTILE]
    assert request.model == "two"
    parent.shows("helper")  # in a toast
    agents = "SELECT json_extract(data, '$.agent') FROM message ORDER BY time_created"
    assert query(world, agents)[-1] == ("plan",)
    assert len(world.model.requests) == before + 1
    assert not (world.project / "ran").exists()

    world.forkmux("wait", "helper")
    long = "".join(f"line {number} of many; 漢字\n" for number in range(13_000)) + "the end"
    assert len(long.encode()) > 300_000
    for text in ("exit", "/status", "  --version\t\n\x1b[31m ", long):
        before = len(world.model.requests)
        world.forkmux("send", "helper", "--prompt-file", "-", stdin=text)
        world.forkmux("wait", "helper")
        assert [request.prompt for request in world.model.requests[before:]] == [text]

    # After /new its pane no longer stands for the helper.
    helper = world.chat("helper")
    command(helper, "/new")
    helper.hides("the end")
    refusal = world.forkmux("child", "--from", helper.id, "of nothing", code=1)
    assert "first message" in refusal.err

    parent.keys("C-p")
    parent.answer("Escape")
    parent.becomes("idle")
    pid = parent.pid
    os.kill(pid, signal.SIGKILL)
    parent.closes()
    assert opencode.observer.crashed(pid)


@pytest.mark.extended
def test_a_fork_has_what_the_parent_has_after_a_compaction_and_an_undo(world, opencode):
    world.set_up()
    parent = world.start("opencode", "--auto")
    parent.ask("RUN: echo new > made.txt; echo broken; exit 3")
    command(parent, "/compact")
    parent.shows("▣  Compaction")
    parent.becomes("idle").ask("kept")
    parent.ask("taken back")
    command(parent, "/undo")
    parent.shows("1 message reverted")
    source = Handle(parent.now()["agent_id"], str(world.project))

    first, second = opencode.history.turns(source)
    assert first.steps[0].failure == "broken\nexit code 3"
    assert (second.prompt, second.answer) == ("kept", "ECHO: kept")
    export = world.root / "export.json"
    export.write_text(world.run("opencode", "export", source.id).out)
    assert opencode.history.read_file(export) == [first, second]

    rows = query(world, "SELECT * FROM part WHERE session_id = ?", source.id)
    fork = world.fork("fork", parent, "--model", "scripted/two", "--prompt", "go on")
    request = world.request("go on")
    assert request.model == "two"
    fork.shows("Build auto")
    assert request.texts("user")[0] == "What did we do so far?"
    assert request.texts("user")[-2:] == ["kept", "go on"]
    assert query(world, "SELECT * FROM part WHERE session_id = ?", source.id) == rows
    assert opencode.history.find(source.id) == source

    # With them, /undo in the worktree would delete the parent's made.txt.
    patches = "SELECT id FROM part WHERE session_id = ? AND data LIKE '%\"patch\"%'"
    assert query(world, patches, source.id)
    assert not query(world, patches, fork.now()["agent_id"])


@pytest.mark.extended
def test_a_fork_of_an_agent_that_asks_asks_too_and_still_does_when_revived(world, opencode):
    parent = world.start("practice", "--mode", "ask")
    parent.ask("about plums")
    fork = world.fork("branch", parent, "--to", "opencode", "--name", "quest", "--context", "none")
    assert fork.now()["agent_id"] is None
    world.forkmux("send", "quest", "RUN: pwd")
    fork.answer("Escape")
    fork.becomes("idle")

    world.forkmux("stop", "quest")
    assert not list((world.state / "opencode-bridges").iterdir())
    world.forkmux("send", "quest", "RUN: ls")
    world.chat("quest").becomes("waiting")
    assert world.request("RUN: ls").texts("user") == ["RUN: pwd", "RUN: ls"]


@pytest.mark.extended
def test_a_prompt_never_goes_to_a_stand_in_for_an_unknown_model(world, opencode):
    parent = world.start("practice")
    options = ("--from", parent.id, "--to", "opencode", "--context", "none", "--model")
    assert "provider/model" in world.forkmux("child", *options, "two", "hi", code=2).err
    assert "no model scripted/three" in world.forkmux("child", *options, "scripted/three", "hi").err
    assert not world.model.requests


@pytest.mark.extended
def test_a_conversation_comes_back_with_its_subagents(world, opencode, tmp_path):
    cwd = str(world.project)
    assert list(opencode.history.stored()) == []
    claimed = []
    turns = [Turn("one \ud83d", ("1",), started=2e9), Turn("two", ("2",), started=5)]
    handle = Handle(
        opencode.writer.create(turns, NewTranscript(cwd, Settings(), "a note", claimed.append)), cwd
    )
    assert claimed == [handle.id]
    before = opencode.history.turns(handle)
    assert [(turn.prompt, turn.answer) for turn in before] == [("one ?", "1"), ("two", "2")]

    info = {"id": "ses_sub", "slug": "s", "title": "t", "version": "1", "parentID": handle.id}
    subagent = tmp_path / "subagent.json"
    times = {"time": {"created": 1, "updated": 1}}
    subagent.write_text(json.dumps({"info": info | times, "messages": []}))
    world.run("opencode", "import", subagent)
    assert [stored.handle for stored in opencode.history.stored()] == [handle]

    (folder := tmp_path / "kept").mkdir()
    opencode.archive.export(handle, folder)
    opencode.archive.delete(handle)
    assert query(world, "SELECT id FROM session") == []
    with pytest.raises(NotFound):
        opencode.history.turns(handle)
    opencode.archive.restore(handle, folder)
    assert opencode.history.turns(handle) == before
    assert query(world, "SELECT parent_id FROM session WHERE id = 'ses_sub'") == [(handle.id,)]


@pytest.mark.extended
def test_one_call_has_no_tools_and_leaves_no_conversation(world, opencode, app):
    assert opencode.asker.ask_once(HOSTILE, 90) == f"ECHO: {HOSTILE}"
    (request,) = world.model.requests
    assert not request.has_tools
    assert list(opencode.history.stored()) == []
    with pytest.raises(ForkmuxError) as failure:
        opencode.asker.ask_once("FAIL", 90)
    assert "scripted failure" in failure.value.detail


@pytest.mark.extended
def test_its_free_hosted_models_are_no_login(world, opencode):
    assert opencode.backend.login_state() == (True, "scripted")
    (world.home / ".config/opencode/opencode.json").unlink()
    del world.env["OPENCODE_MODELS_PATH"]
    assert opencode.backend.login_state().logged_in is False
    key = {"opencode": {"type": "api", "key": "scripted"}}
    (world.home / ".local/share/opencode/auth.json").write_text(json.dumps(key))
    assert opencode.backend.login_state() == (True, "opencode")


@pytest.mark.extended
def test_a_tool_call_forks_its_own_conversation_after_the_user_has_moved_on(world, opencode):
    world.set_up()
    parent = world.start("opencode")
    parent.say("RUN: until [ -e go ]; do sleep 0.1; done; child carry on")
    (before,) = opencode.history.stored()
    command(parent, "/new")
    parent.hides("until [")
    parent.ask("about pears")
    (world.project / "go").touch()

    assert world.request_for("carry on").texts("user")[0].startswith("RUN: until")
    eventually(
        lambda: before not in list(opencode.history.stored())
    )  # the call's result is a change


@pytest.mark.extended
def test_an_import_and_a_delete_outlast_another_writer_of_its_database(world, opencode):
    new = NewTranscript(str(world.project), Settings(), None, lambda agent_id: None)
    turns = [Turn("about plums", ("They are ripe.",))]
    first = Handle(opencode.writer.create(turns, new), new.cwd)

    def lock_past_its_own_patience():
        path = world.home / ".local/share/opencode/opencode.db"
        database = sqlite3.connect(path, check_same_thread=False)
        database.execute("BEGIN IMMEDIATE")
        threading.Timer(8, database.close).start()

    lock_past_its_own_patience()
    second = opencode.writer.create(turns, new)
    lock_past_its_own_patience()
    opencode.archive.delete(first)
    assert query(world, "SELECT id FROM session") == [(second,)]
