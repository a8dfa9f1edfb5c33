"""`restore` brings back the agents that were never forked, if a command has seen them."""

import sqlite3
import time
from contextlib import closing

import pytest

from forkmux.core.conversations import settings_of
from forkmux.model.conversation import Permission
from rig import World, eventually
from rig.inbox import awaited, listed

REMINDER = "`forkmux restore` reopens it"


def end_tmux(world):
    world.tmux("kill-server")
    eventually(lambda: not world.processes())


def started(world, *arguments, agent="practice", word="walrus", **options):
    """Unlike `ask`, which runs `ls`, this leaves it unseen."""
    chat = world.start(agent, *arguments, **options)
    chat.say(f"the word is {word}")
    chat.shows(f"ECHO: the word is {word}")
    eventually(lambda: world.glance(chat.id, lambda app, state: state.status) == "idle")
    return chat


def lost(world):
    return [row["name"] for row in world.forkmux("restore", "--dry-run", "--json").json]


def rows(world):
    with closing(sqlite3.connect(world.state / "forkmux.db")) as database:
        return database.execute("SELECT name FROM conversations WHERE deleted IS NULL").fetchall()


def settings(world, chat):
    return world.glance(chat.id, settings_of)


def test_its_unseen_answer_comes_back_with_it_and_stopping_it_is_no_crash(world):
    world.install("claude")
    world.set_up()
    started(world, agent="claude")
    ended = awaited(world, "proj", "done")["since"]
    eventually(lambda: time.time() > ended + 3)  # so that it is plainly older than the next process
    end_tmux(world)
    (row,) = world.forkmux("restore", "--json").json
    chat = world.chat(row)
    awaited(world, "proj", "done")
    world.forkmux("stop", "proj")
    eventually(lambda: not chat.exists() or "Press a key" in chat.screen())
    assert listed(world) == {}


def test_a_command_that_restore_would_leave_closed_brings_no_reminder(world, root):
    world.fork("child", root, "--cmd", "sleep 600")
    end_tmux(world)
    world.forkmux("restore")
    assert world.forkmux("ls").err == ""


def test_the_dashboard_sees_them_too(world):
    started(world)
    dashboard = world.terminal("forkmux")
    dashboard.shows("walrus")
    dashboard.close()
    end_tmux(world)
    assert lost(world) == ["proj"]


@pytest.mark.parametrize("disaster", [end_tmux, World.cut_the_power])
@pytest.mark.parametrize("look", ["ls", "status", "inbox"])
def test_one_that_was_seen_comes_back_in_its_session_and_stays_untracked(world, disaster, look):
    account = {"PRACTICE_HOME": str(world.home / "second")}
    started(world, "--mode", "read-only", "--model", "expert", session="work", env=account)
    world.forkmux(look)
    for _ in range(2):  # nothing looks at it between the first restoring and the second end
        disaster(world)
        assert REMINDER in world.forkmux("ls").err
        requests = len(world.model.requests)
        (row,) = world.forkmux("restore", "--json").json
        chat = world.chat(row)
        assert (row["name"], chat.get("session_name"), rows(world)) == ("proj", "work", [])
        assert settings(world, chat)[:2] == ("expert", Permission.READ_ONLY)
        assert len(world.model.requests) == requests
    assert (world.forkmux("ls").err, lost(world)) == ("", [])
    assert "the word is walrus" in chat.ask("which?").texts("user")

    world.open()
    chat.enter("/quit")
    chat.closes()
    end_tmux(world)
    assert (lost(world), world.conversations()) == ([], [])


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "opencode"])
def test_a_real_agent_comes_back_with_its_history_and_no_wider_mode(world, agent):
    narrow = {
        "claude": ["--permission-mode", "plan"],
        "codex": ["--sandbox", "read-only"],
        "gemini": ["--approval-mode", "plan"],
        "opencode": ["--agent", "plan"],
    }
    chat = world.start(agent, *narrow[agent], session="work")
    chat.ask("the word is walrus")
    (before,), mode = world.conversations(), settings(world, chat).permission
    end_tmux(world)

    (row,) = world.forkmux("restore", "--json").json
    chat = world.chat(row).ready()
    assert (row["id"], chat.get("session_name"), rows(world)) == (before["id"], "work", [])
    assert settings(world, chat).permission <= mode
    assert "the word is walrus" in "".join(chat.ask("which?").texts("user"))


def test_a_mode_that_was_narrowed_since_the_last_look_stays_narrow(world):
    chat = started(world, "--permission-mode", "acceptEdits", agent="claude")
    world.forkmux("ls")
    chat.press_until("BTab", "plan mode")
    end_tmux(world)
    chat = world.chat(*world.forkmux("restore", "--json").json)
    assert settings(world, chat).permission is Permission.READ_ONLY


@pytest.mark.extended
def test_a_bypass_that_may_have_been_left_unseen_does_not_come_back(world):
    world.start("gemini", "--approval-mode", "yolo").ask("hello")
    world.forkmux("ls")
    end_tmux(world)
    result = world.forkmux("restore", "--json")
    assert settings(world, world.chat(*result.json)).permission is Permission.ASK
    assert "The last mode of proj is not known" in result.err


def test_those_that_were_quit_stopped_cleared_unused_or_unseen_stay_closed(world):
    folders = {name: world.repository(name) for name in ("kept", "quit", "stopped", "cleared")}
    chats = {name: started(world, cwd=folder) for name, folder in folders.items()}
    world.forkmux("ls")
    chats["quit"].enter("/quit")
    chats["quit"].closes()
    before = chats["cleared"].now()["id"]
    chats["cleared"].enter("/clear")
    eventually(lambda: chats["cleared"].now()["id"] != before)
    cleared = chats["cleared"].now()["id"]
    world.forkmux("stop", "stopped")
    started(world, cwd=world.repository("unseen"))
    end_tmux(world)

    result = world.forkmux("restore", "--dry-run", "--json")
    assert sorted(row["name"] for row in result.json) == ["cleared", "kept"]
    assert cleared in [row["id"] for row in result.json]
    assert "cannot tell what you have quit since" in world.forkmux("restore", "--dry-run").err


def test_one_that_never_got_a_message_is_not_offered(world):
    world.start("claude").becomes("idle")
    end_tmux(world)
    assert (world.forkmux("ls").err, lost(world)) == ("", [])


def test_a_parent_that_was_seen_to_be_quit_stays_closed(world, root):
    world.fork("fork", root, "--name", "apart", "--no-worktree")
    root.enter("/quit")
    root.closes()
    world.forkmux("ls")
    end_tmux(world)
    assert lost(world) == ["apart"]


def test_a_root_whose_forks_are_all_closed_comes_back_too(world, root):
    world.fork("branch", root, "--name", "side")
    world.forkmux("stop", "side")
    end_tmux(world)
    assert lost(world) == ["proj"]
    world.forkmux("rm", "proj", "--yes")
    assert lost(world) == []


def test_two_of_one_folder_are_named_restored_and_forgotten_singly(world):
    started(world, word="one")
    started(world, word="two")
    open_as = sorted(row["name"] for row in world.conversations())
    end_tmux(world)
    first, second = sorted(lost(world))
    assert [first, second] == open_as
    assert len(world.forkmux("restore", "--forget", first, "--json").json) == 1
    assert len(world.forkmux("restore", *lost(world), "--json").json) == 1
    assert (lost(world), len(world.panes())) == ([], 1)


def test_one_that_was_resumed_by_hand_is_not_opened_twice(world):
    started(world)
    (row,) = world.conversations()
    end_tmux(world)
    world.start("practice", "--resume", row["agent_id"])
    assert (world.forkmux("ls").err, lost(world)) == ("", [])


def test_a_missing_key_is_named_and_leaves_no_row(world):
    started(world, agent="claude", env={"ANTHROPIC_CUSTOM_HEADERS": "x-key: secret-value"})
    world.forkmux("ls")
    end_tmux(world)
    assert b"secret-value" not in b"".join(p.read_bytes() for p in world.state.glob("sightings/*"))
    assert "ANTHROPIC_CUSTOM_HEADERS" in world.forkmux("restore", code=3).err
    assert (rows(world), lost(world)) == ([], ["proj"])


def test_inline_settings_are_neither_stored_nor_left_out(world):
    inline = '{"permissions": {"deny": ["Bash(rm *)"]}, "env": {"MY_TOKEN": "secret-value"}}'
    started(world, "--settings", inline, agent="claude")
    world.forkmux("ls")
    end_tmux(world)
    assert b"secret-value" not in b"".join(p.read_bytes() for p in world.state.glob("[so]*/*"))
    assert "an option that held a secret" in world.forkmux("restore", code=3).err
    assert world.panes() == []


def test_a_workspace_gets_its_own_agent_back_or_else_its_command_too(world):
    commands = {"api": "practice", "dev": "echo up >> ~/log; sleep 600"}
    for name, command in commands.items():
        world.forkmux("workspace", "add", name, "--command", command)
        world.forkmux(name)
    world.chat("proj").ready().ask("hello")
    started(world, session="dev", cwd=world.repository("beside"))
    world.forkmux("ls")
    end_tmux(world)
    assert len(world.forkmux("restore", "--json").json) == 2
    assert world.tmux("list-panes", "-a", "-F", "#S").split() == ["api", "dev", "dev"]
    eventually(lambda: (world.home / "log").read_text() == "up\nup\n")


def test_looking_again_writes_nothing_and_child_records_nothing(world):
    chat = started(world)
    world.fork("child", chat, "--name", "kid")
    assert not (world.state / "sightings").exists()

    def written():
        world.forkmux("ls")
        (path,) = (world.state / "sightings").iterdir()
        return path.stat().st_ino, path.stat().st_ctime_ns

    # It is read again until the second of its last output is over.
    first = written()
    eventually(lambda: written() == written())
    assert written()[0] == first[0]


def test_ls_mentions_restore_until_the_forks_are_back_or_forgotten(world, root):
    world.fork("branch", root, "--name", "side")
    assert world.forkmux("ls").err == ""
    world.cut_the_power()
    assert [REMINDER in world.forkmux(verb).err for verb in ("ls", "inbox")] == [True, True]
    assert world.forkmux("ls", "--json").err == ""
    world.forkmux("restore", "--forget")
    assert world.forkmux("ls").err == ""
