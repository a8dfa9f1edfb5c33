"""What a conversation's task is, what is stored of it, and how little is read again."""

import sqlite3
import time
from contextlib import closing

import pytest

from forkmux.agents.practice.adapter import History, Observer
from forkmux.core.attention import Tracker, mark_seen, summaries
from forkmux.core.conversations import Snapshot, resolve
from forkmux.model import forkmux_words
from forkmux.model.turns import NO_PROMPT, Turn
from rig import eventually
from rig.inbox import awaited

KEY = "sk-ant-" + "a1B2" * 10


@pytest.fixture
def calls(monkeypatch):
    """The names of the adapter's methods that this process calls."""
    made = []

    def count(part, name):
        real = getattr(part, name)
        monkeypatch.setattr(part, name, lambda *given: made.append(name) or real(*given))

    count(History, "turns")
    count(History, "listing")
    count(Observer, "dialog")
    return made


def look(app, tracker=None):
    tracker = tracker or Tracker(app)
    return {s.name: (tracker.of(s), tracker.task_of(s)) for s in Snapshot(app).all()}


@pytest.mark.parametrize(
    ("prompts", "task"),
    [
        ([], None),
        (["hi"], "hi"),
        (["fix the login bug", "yes", "ok, go ahead please", "try again"], "fix the login bug"),
        (["fix the login bug", "now write the docs", "continue"], "now write the docs"),
        (["hello", "修复登录页面的错误", "好的"], "修复登录页面的错误"),
        ([forkmux_words.marked("You are a fork.", "port it to Rust")], "port it to Rust"),
        (["fix the bug", forkmux_words.marked("Your fork is back."), NO_PROMPT], "fix the bug"),
    ],
)
def test_the_task_is_the_last_prompt_of_the_users_that_says_something(prompts, task):
    assert summaries.task_in([Turn(prompt) for prompt in prompts]) == task


def test_a_forks_task_is_its_own_and_has_none_of_our_words(world, root):
    asked = world.fork("fork", root, "--name", "asked", "--context", "brief", "--prompt", "port it")
    blank = world.fork("fork", root, "--name", "blank", "--context", "brief")
    world.forkmux("wait", "asked", "blank")
    assert (asked.row["task"], asked.now()["task"], blank.now()["task"]) == ("port it",) * 2 + (
        None,
    )
    blank.ask("write the docs")
    world.forkmux("stop", "blank")
    assert world.conversation("blank")["task"] == "write the docs"


def test_a_transcript_is_read_once_for_each_change_and_a_closed_one_never_again(
    world, root, app, calls
):
    world.fork("branch", root, "--name", "quest").ask("write the docs")
    world.forkmux("stop", "quest")
    first = look(app)
    calls.clear()
    assert look(app) == first
    assert calls == ["listing"] * len(calls)
    assert first["quest"][0].detail == "ECHO: write the docs"

    root.say("and now the pear")
    root.shows("ECHO: and now the pear")
    eventually(lambda: look(app)["proj"][0] and "pear" in look(app)["proj"][0].detail)
    calls.clear()
    assert look(app)["proj"][1] == "and now the pear"
    assert "turns" not in calls


def test_a_tracker_leaves_quiet_windows_alone_and_still_notices_changes(world, app, calls):
    idle, asking = (
        world.start(),
        world.start("practice", "--mode", "ask", cwd=world.repository("b")),
    )
    idle.ask("remember the plum")
    asking.say("RUN: true")
    asking.becomes("waiting")
    tracker = Tracker(app)

    def is_left_alone():
        calls.clear()
        return look(app, tracker) and not calls

    eventually(is_left_alone)
    assert look(app, tracker)["b"][0].detail == "$ true"
    world.forkmux("inbox", "--seen", "proj")
    assert look(app, tracker)["proj"][0] is None
    asking.answer("Enter")
    asking.shows("DONE")
    asking.say("RUN: false")
    asking.shows("$ false")
    assert look(app, tracker)["b"][0].detail == "$ false"
    idle.ask("and now the pear")
    assert look(app, tracker)["proj"][0].detail == "ECHO: and now the pear"
    mark_seen(app, resolve(app, "proj"))
    assert look(app, tracker)["proj"][0] is None


def test_no_secret_of_a_prompt_an_answer_or_a_dialog_is_stored(world):
    plain = "plain-looking-but-secret"
    chat = world.start("practice", "--mode", "ask", env={"DEPLOY_TOKEN": plain})
    chat.say(f"RUN: echo {KEY} {plain}")
    assert awaited(world, "proj", "waiting")["detail"] == "$ echo [masked] [masked]"
    chat.answer("Enter")
    assert awaited(world, "proj", "done")["detail"] == "DONE: [masked] [masked]"
    assert chat.now()["task"] == "RUN: echo [masked] [masked]"
    stored = b"".join(path.read_bytes() for path in world.state.rglob("*") if path.is_file())
    assert b"[masked]" in stored
    assert KEY.encode() not in stored
    assert plain.encode() not in stored


def test_what_is_known_of_a_purged_fork_or_a_long_gone_root_and_pane_is_forgotten(world, root):
    world.fork("branch", root, "--name", "quest").ask("write the docs")
    awaited(world, "quest", "done")
    world.forkmux("rm", "quest", "--yes", "--purge", "--json")
    long_ago = time.time() - 40 * 86400
    closed_pane, open_pane = (world.state / "seen" / str(pid) for pid in (2**23, root.pid))
    world.run("touch", "-d", f"@{long_ago}", closed_pane, open_pane)
    with closing(sqlite3.connect(world.state / "forkmux.db")) as database:
        with database:
            database.execute("INSERT INTO inbox (id, written) VALUES ('gone', ?)", [long_ago])
        root.ask("and now the pear")
        assert root.now()["task"] == "and now the pear"
        assert database.execute("SELECT task FROM inbox").fetchall() == [("and now the pear",)]
    assert (closed_pane.exists(), open_pane.exists()) == (False, True)


def test_a_transcript_that_cannot_be_read_stops_no_list(world, root):
    (path,) = world.home.glob(".practice/conversations/*.jsonl")
    path.unlink()
    path.mkdir()
    assert root.now()["attention"] is None
    assert world.forkmux("status").out == "1 idle\n"
