import os
import shutil
import signal
import sys

import psutil
import pytest

from forkmux.core.conversations import discovery
from forkmux.core.conversations.refs import resolve
from forkmux.core.conversations.snapshot import Snapshot
from rig import eventually


def test_child_forks_its_caller_when_two_agents_share_a_folder(world, root):
    world.start().ask("the other one wrote last")
    root.ask("RUN: child the task")
    assert world.request_for("the task").texts("user")[0] == "remember the plum"
    assert world.conversation("the-task")["parent"] == root.now()["id"]


def test_a_sibling_that_wrote_last_is_not_forked(world, root):
    world.fork("child", root, "sibling words").becomes("idle")
    root.enter("/child it's mine")
    assert world.request("it's mine").texts("user") == ["remember the plum", "it's mine"]


def test_two_agents_in_the_folder_and_no_caller_is_an_error_that_lists_them(world, root):
    other = world.start()
    result = world.forkmux("child", "task", code=1)
    assert root.id in result.err
    assert other.id in result.err
    assert world.forkmux("child", "--from", "proj", "task", code=1).err.count("practice") == 2
    assert len(world.panes()) == 2


def test_the_name_in_ls_still_means_the_same_agent_after_a_fork(world, root):
    other = world.start()
    other.ask("the other")
    name = other.name
    world.fork("child", name, "one")
    world.fork("child", name, "two")
    assert world.request("two").texts("user")[0] == "the other"


@pytest.mark.parametrize("line", ["{}", 'echo "$({} | cat)"', "timeout 600 {}"])
def test_from_a_shell_the_only_agent_here_is_forked_and_the_shell_is_the_tie(world, root, line):
    shell = world.open()
    shell.type(line.format("child from the shell") + "\r")
    shell.shows("Opened")
    child = world.chat("from-the-shell")
    assert child.get("window_id") == shell.get("window_id")
    assert world.request("from the shell").texts("user")[0] == "remember the plum"
    child.ask("still there?")
    shell.type("exit\r")
    child.closes()


def test_after_clear_the_new_conversation_is_forked_and_the_old_keeps_its_place(world, root):
    first = world.fork("child", root, "before")
    old = root.now()["id"]
    root.enter("/clear")
    eventually(lambda: root.now()["id"] != old)
    root.ask("a new start")
    world.fork("child", root, "afterwards")
    assert world.request("afterwards").texts("user") == ["a new start", "afterwards"]
    assert first.now()["parent"] == old
    assert world.conversation(old)["status"] == "closed"


def test_an_agent_run_as_a_tool_does_not_take_over_the_pane(world, root):
    mine = root.now()["id"]
    world.script("aider", "touch nested; sleep 600")
    root.say("RUN: aider")
    eventually((world.project / "nested").exists)
    assert [row["id"] for row in world.conversations()] == [mine]


def test_missing_history_is_an_error_and_opens_nothing(world, root):
    shutil.rmtree(world.home / ".practice/conversations")
    result = world.forkmux("child", "--from", root.id, "task", code=1)
    assert "no history" in result.err
    assert world.panes() == [root.id]
    assert [row["parent"] for row in world.conversations()] == [None]


def test_no_conversation_at_all_is_an_error_not_a_blank_fork(world):
    assert "--no-fork" in world.forkmux("child", "task", code=1).err
    assert world.panes() == []


def test_session_forks_that_conversation_beside_the_caller(world, root):
    other = world.start()
    other.ask("the other")
    session = other.now()["agent_id"]
    other.enter("/quit")
    other.closes()
    child = world.fork("child", root, "--session", session, "go on")
    assert world.request("go on").texts("user") == ["the other", "go on"]
    assert child.get("window_id") == root.get("window_id")


def test_no_fork_starts_fresh(world, root):
    world.fork("child", root, "--no-fork", "fresh words")
    assert world.request("fresh words").texts("user") == ["fresh words"]


@pytest.mark.parametrize("name", ["aider", "goose", "amp", "cursor-agent"])
def test_an_agent_with_no_adapter_is_found_behind_its_runtime(world, name):
    program = world.bin / name
    program.write_text(
        f"#!{sys.executable}\nimport os, signal\n"
        "os.system('child --cmd \"sleep 600\" --name server')\nsignal.pause()\n"
    )
    program.chmod(0o755)
    pane = world.open(name)
    pane.shows("Opened server")  # so the shell that ran `child` is gone, and the child is not
    child = world.chat("server")
    assert world.conversation(child.row["parent"])["agent"] == name
    os.kill(pane.pid, 9)
    child.closes()


def test_a_tool_call_fork_is_told_not_to_fork_again_and_depth_is_limited(world, root):
    world.configure("max_depth = 1")
    root.ask("RUN: child --name first hello")
    assert "do not run it again" in world.request_for("hello").texts("system")[0]
    first = world.chat("first").becomes("idle")
    assert "only 1 deep" in first.ask("RUN: child deeper").texts("tool")[-1]
    first.enter("/child typed by the user")
    assert world.request("typed by the user").texts("user")[-1] == "typed by the user"


def test_the_number_of_open_forks_is_limited(world, root):
    world.configure("max_open = 1")
    world.fork("child", root, "--name", "one")
    assert "max_open" in world.forkmux("child", "--from", root.id, code=1).err
    world.forkmux("stop", "one")
    world.fork("child", root)


def test_list_and_killall_mean_this_parents_children_and_no_others(world, root):
    other = world.start()
    mine, theirs = (world.fork("child", p, "--cmd", "sleep 600") for p in (root, other))
    quest = world.fork("branch", root)
    listed = world.forkmux("child", "--list", "--json", inside=root).json
    assert [row["pane"] for row in listed] == [mine.id]
    assert "Stopped 1 child." in root.ask("RUN: child --killall").texts("tool")[-1]
    mine.closes()
    assert theirs.exists()
    assert quest.exists()


def test_another_users_agent_is_not_seen(world, root, tmp_path):
    untracked = world.terminal(
        "env", f"HOME={tmp_path}", world.script("aider", "echo up; sleep 60")
    )
    untracked.shows("up")
    assert [row["agent"] for row in world.conversations()] == ["practice"]


def test_a_ref_is_a_name_an_id_a_prefix_a_pane_or_the_agents_id(world, root):
    row = world.fork("child", root, "--name", "kid").row
    for ref in ("kid", row["id"], row["id"][:7], row["pane"], row["agent_id"]):
        assert world.forkmux("untie", ref, "--json").json["id"] == row["id"]
    assert "Did you mean kid?" in world.forkmux("stop", "kidd", code=1).err
    world.forkmux("stop", "", code=1)
    world.forkmux("stop", "%999", code=1)
    keys = "id name agent agent_id parent status cwd pane worktree lane task attention host"
    assert list(row) == [*keys.split(), "last_seen"]


def test_a_root_that_is_enrolled_during_the_lookup_is_still_one_conversation(world, app, root):
    snapshot, key = Snapshot(app), root.now()["id"]
    assert not snapshot.open()[0].tracked
    world.forkmux("rename", key, "enrolled")
    assert resolve(app, key[:8], snapshot).conversation.id == key


def test_an_agent_that_ends_while_it_is_looked_at_is_left_out(world, app, root, monkeypatch):
    recognise = app.agents.recognise

    def and_then_it_ends(process):
        if (name := recognise(process)) and process.pid == pid:
            process.signal(signal.SIGKILL)
            eventually(lambda: not process.alive())
        return name

    pid, pane = root.pid, app.tmux.pane(root.id)
    monkeypatch.setattr(app.agents, "recognise", and_then_it_ends)
    assert discovery.in_pane(app, pane._replace(pid=psutil.Process(pid).ppid())) is None
