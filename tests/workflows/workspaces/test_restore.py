import shutil

import pytest

from forkmux.workflows.workspaces import sessions
from rig import World, eventually


def end_tmux(world):
    world.tmux("kill-server")
    eventually(lambda: not world.processes())


def names(rows):
    return [row["name"] for row in rows]


@pytest.mark.parametrize("disaster", [end_tmux, World.cut_the_power])
def test_what_was_open_comes_back_in_its_place_once_and_with_no_prompt(world, disaster):
    root = world.start(session="work")
    root.ask("the word is walrus")
    world.fork("child", root, "--name", "beside")
    world.fork("branch", root, "--name", "side")
    world.fork("fork", root, "--name", "apart")
    world.fork("branch", root, "--name", "done")
    world.forkmux("stop", "done")
    disaster(world)
    requests = len(world.model.requests)

    assert "pane, tied" in world.forkmux("restore", "--dry-run").out
    assert world.panes() == []
    reopened = world.forkmux("restore", "--json").json
    assert names(reopened) == ["proj", "beside", "side", "apart"]
    root, beside, side, apart = chats = [world.chat(row) for row in reopened]
    assert [chat.get("session_name") for chat in chats] == ["work", "work", "work", "apart"]
    assert root.get("window_id") == beside.get("window_id") != side.get("window_id")

    assert "nothing to restore" in world.forkmux("restore").out
    assert (len(world.panes()), len(world.model.requests)) == (4, requests)
    assert "the word is walrus" in apart.ask("which word?").texts("user")
    world.forkmux("stop", "proj")
    beside.closes()


def test_one_whose_work_has_gone_on_in_another_is_not_offered(world, root):
    world.fork("branch", root, "--name", "side")
    world.forkmux("continue", root.id, "--to=practice", "--model=expert", "--name=heir")
    end_tmux(world)
    world.forkmux("continue", "side", "--to=practice", "--model=expert", "--name=later")
    assert names(world.forkmux("restore", "--json").json) == ["heir"]
    assert world.forkmux("ls").err == ""


def test_a_command_runs_again_only_when_named_and_a_failure_holds_nobody_up(world):
    root = world.start()
    root.ask("hello")
    gone = world.fork("fork", root, "--name", "gone")
    world.fork("branch", root, "--name", "side")
    world.fork("child", root, "--name", "server", "--cmd", "echo up >> ~/log; sleep 600")
    end_tmux(world)
    shutil.rmtree(gone.row["cwd"])

    result = world.forkmux("restore", "--json", code=1)
    assert names(result.json) == ["proj", "side"]
    assert "Did not reopen gone" in result.err
    assert "`forkmux restore server` runs it again" in result.err
    assert (world.home / "log").read_text() == "up\n"

    world.forkmux("restore", "server")
    eventually(lambda: (world.home / "log").read_text() == "up\nup\n")
    assert names(world.forkmux("restore", "--forget", "--json").json) == ["gone"]
    assert world.forkmux("restore", "--json").json == []


def test_a_root_that_was_stopped_stays_closed(world):
    root = world.start()
    root.ask("hello")
    world.fork("fork", root, "--name", "apart", "--no-worktree")
    world.forkmux("stop", "proj")
    end_tmux(world)
    assert names(world.forkmux("restore", "--json").json) == ["apart"]


def test_a_fork_that_is_still_ending_with_tmux_comes_back(world, root):
    fork = world.fork("fork", root, "--name", "slow", "--no-worktree")
    fork.ask("RUN: (trap '' HUP TERM; exec sleep 600) >/dev/null 2>&1 &")
    world.tmux("kill-server")
    assert names(world.forkmux("restore", "--json").json) == ["proj", "slow"]


def test_workspaces_start_again_unless_they_had_ended_or_a_conversation_holds_their_place(world):
    commands = {"dev": "echo up >> ~/log; sleep 600", "left": "sh", "api": "practice"}
    for name, command in commands.items():
        world.forkmux("workspace", "add", name, "--command", command)
        world.forkmux(name)
    root = world.chat("proj").ready()
    root.ask("hello")
    world.fork("branch", root, "--name", "side")
    world.tmux("send-keys", "-t", "=left:", "exit", "Enter")
    eventually(lambda: len(world.panes()) == 3)
    end_tmux(world)

    assert "Reopened proj, side, dev." in world.forkmux("restore").err
    assert world.tmux("list-panes", "-a", "-F", "#S").split() == ["api", "api", "dev"]
    eventually(lambda: (world.home / "log").read_text() == "up\nup\n")
    assert "nothing to restore" in world.forkmux("restore").out


def test_real_agents_come_back_with_their_history(world):
    world.install("codex")
    root = world.start("claude")
    root.ask("the word is walrus")
    world.fork("child", root, "--to", "codex", "--context", "history", "--name", "second")
    end_tmux(world)
    root, second = map(world.chat, world.forkmux("restore", "--json").json)
    assert root.get("window_id") == second.get("window_id")
    for chat in (root, second):
        assert "the word is walrus" in chat.ready().ask(f"which, {chat.agent}?").texts("user")


def test_a_program_that_cannot_be_revived_is_named_and_is_no_failure(world):
    world.script("homemade", "sleep 600")
    root = world.start()
    root.ask("hello")
    world.fork("child", root, "--name", "odd", "--to", "homemade", "--context", "none")
    end_tmux(world)
    assert "odd ran in homemade, which cannot be revived" in world.forkmux("restore").err
    world.forkmux("restore", "--forget", "odd")
    assert "nothing to restore" in world.forkmux("restore").out


def test_the_parent_of_a_fork_comes_back_in_its_own_workspace(world):
    world.forkmux("workspace", "add", "shop", "--command", "practice")
    world.forkmux("shop")
    root = world.chat("proj").ready()
    root.ask("hello")
    world.fork("fork", root, "--name", "apart", "--no-worktree")
    end_tmux(world)
    assert names(world.forkmux("restore", "shop", "--json").json) == ["proj"]
    assert names(world.forkmux("restore", "--json").json) == ["apart"]
    assert world.tmux("list-panes", "-a", "-F", "#S").split() == ["apart", "shop"]


@pytest.mark.parametrize(
    ("first", "rest"), [(["kid"], ["proj"]), (["--forget", "proj"], ["kid"])], ids=str
)
def test_a_root_is_on_the_list_in_its_own_right(world, first, rest):
    root = world.start()
    root.ask("hello")
    world.fork("child", root, "--name", "kid")
    world.cut_the_power()
    world.forkmux("restore", *first)
    assert names(world.forkmux("restore", "--json").json) == rest


def test_a_workspace_that_was_stopped_stays_closed(world, app):
    root = world.start(session="shop")
    root.ask("hello")
    world.fork("fork", root, "--name", "apart", "--no-worktree")
    sessions.stop(app, "shop")
    end_tmux(world)
    assert names(world.forkmux("restore", "--dry-run", "--json").json) == ["apart"]
