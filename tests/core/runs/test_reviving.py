import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from rig import eventually


def restart(world):
    world.tmux("kill-server")
    eventually(lambda: not world.processes())


def test_a_branch_comes_back_after_a_restart_and_a_clean_up_as_it_was(world):
    account = {"PRACTICE_HOME": str(world.home / "work-account")}
    (folder := world.project / "sub").mkdir()
    root = world.start("practice", "--model", "expert", "--mode", "ask", cwd=folder, env=account)
    root.ask("one")
    world.fork("branch", root, "--name", "quest")
    root.ask("the parent moves on")
    restart(world)
    shutil.rmtree(world.home / "work-account")

    assert "tmux attach -t quest" in world.forkmux("jump", "quest").out
    quest = world.chat("quest")
    request = quest.say("RUN: pwd")
    assert (request.model, request.texts("user")) == ("expert", ["one", "RUN: pwd"])
    quest.becomes("waiting").keys("Enter")
    quest.shows(f"DONE: {folder}")
    assert not (world.home / ".practice").exists()
    world.forkmux("jump", "sub")
    world.chat("sub").shows("ECHO: one")


def test_a_missing_key_exits_3_instead_of_reaching_another_account(world):
    key = {"PRACTICE_KEY": "the-right-key"}
    root = world.start(env=key)
    world.fork("branch", root, "--name", "quest")
    world.forkmux("stop", "quest")
    world.forkmux("send", "quest", "its parent still has the key")
    assert world.request("still has").headers["key"] == "the-right-key"
    restart(world)
    assert "PRACTICE_KEY" in world.forkmux("jump", "quest", code=3).err
    assert world.panes() == []
    world.forkmux("send", "quest", "with the key", env=key)
    assert world.request("with the key").headers["key"] == "the-right-key"


def test_a_key_that_the_conversation_never_had_is_left_out(world, root):
    world.fork("branch", root, "--name", "quest")
    world.forkmux("stop", "quest")
    world.forkmux("send", "quest", "hello", env={"PRACTICE_KEY": "another account"})
    assert world.request("hello").headers["key"] == ""


def test_jumping_twice_at_once_opens_one_window(world, root):
    world.fork("branch", root, "--name", "quest").enter("/quit")
    eventually(lambda: world.panes() == [root.id])
    with ThreadPoolExecutor() as pool:
        rows = list(pool.map(lambda _: world.forkmux("jump", "quest", "--json").json, range(3)))
    assert {row["pane"] for row in rows} == set(world.panes()) - {root.id}
    assert len(world.panes()) == 2


def test_a_folder_that_is_gone_is_named(world):
    (folder := world.home / "gone").mkdir()
    world.fork("branch", world.start(cwd=folder), "--name", "quest")
    world.forkmux("stop", "quest")
    folder.rmdir()
    assert str(folder) in world.forkmux("jump", "quest", code=1).err


def test_leaving_a_branch_goes_up_to_its_parent_reviving_it(world, root):
    world.attach()
    quest = world.fork("branch", root, "--name", "quest", "--ask", "first")
    deeper = world.fork("branch", quest.becomes("idle"), "--name", "deeper")
    world.forkmux("stop", "quest")
    deeper.enter("/quit")
    deeper.closes()
    quest = world.chat("quest")
    assert world.focus() == quest.id
    quest.shows("ECHO: first")
    world.open()  # tmux alone would now pick another window
    world.tmux("select-window", "-t", ":$", ";", "select-window", "-t", quest.id)
    quest.enter("/quit")
    quest.closes()
    assert world.focus() == root.id


def test_leaving_the_root_closes_only_the_topics_idle_windows(world, root):
    other = world.fork("branch", world.start(cwd=world.repository("other")))
    idle, busy, drafted = (world.fork("branch", root) for _ in range(3))
    busy.say("think HOLD")
    drafted.paste("half a thought")
    drafted.shows("half a thought")
    root.enter("/quit")
    idle.closes()
    eventually(lambda: not world.commands("root_ended"))
    assert all(pane.exists() for pane in (busy, drafted, other))

    world.forkmux("jump", "proj")  # now the root is one that forkmux opened
    world.forkmux("jump", idle.name)
    idle = world.chat(idle.name)
    world.chat("proj").enter("/quit")
    idle.closes()


def test_a_crash_is_shown_and_is_not_a_leaving(world, root):
    world.attach()
    idle, quest = (world.fork("branch", root) for _ in range(2))
    quest.program.kill()
    quest.shows("was killed by signal 9")
    assert world.focus() == quest.id
    assert world.conversation(quest.name)["status"] == "failed"
    world.forkmux("jump", quest.name)
    quest.closes()

    os.kill(root.pid, signal.SIGKILL)
    root.closes()
    idle.ask("still here")
    eventually(lambda: not world.commands("root_ended"))
    assert idle.now()["status"] == "idle"


def test_a_root_comes_back_in_the_mode_of_its_last_turn(world):
    root = world.start("practice", "--mode", "bypass")
    root.ask("one")
    session = world.fork("branch", root).row["parent"]
    world.open()
    agent_id = root.now()["agent_id"]
    root.enter("/quit")
    root.closes()
    root = world.start("practice", "--resume", agent_id, "--mode", "ask", "--model", "expert")
    root.ask("two")
    root.enter("/quit")
    root.closes()
    root = world.chat(world.forkmux("jump", session, "--json").json)
    assert root.say("RUN: true").model == "expert"
    root.becomes("waiting")


@pytest.mark.parametrize("watcher", ["its workspace", "a branch"])
def test_our_copy_of_a_root_has_the_turns_after_its_last_fork(world, watcher):
    world.open(session="other")
    if watcher == "its workspace":
        world.forkmux("workspace", "add", "shop", "--command", "practice")
        world.forkmux("shop")
    root = world.chat("proj").ready() if watcher == "its workspace" else world.start()
    root.ask("one")
    fork = world.fork("child" if watcher == "its workspace" else "branch", root)
    root.ask("two")
    root.enter("/quit")
    fork.closes()
    eventually(lambda: not world.commands("forkmux.runtime"))
    shutil.rmtree(world.home / ".practice")
    read = world.forkmux("read", "proj")
    assert (read.out, "forkmux's copy of 20" in read.err) == ("ECHO: two\n", True)
