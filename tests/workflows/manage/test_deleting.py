import sqlite3

import pytest

from forkmux.core import journal
from rig import eventually


def transcripts(world):
    return {path.stem: path.read_bytes() for path in world.home.glob(".practice/conversations/*")}


def names(world):
    return [row["name"] for row in world.conversations()]


def test_rm_lists_asks_removes_the_subtree_and_undo_brings_it_back_whole(world, root):
    world.attach()
    quest = world.fork("branch", root, "--name", "quest", "--ask", "first").becomes("idle")
    sibling = world.fork("branch", root, "--name", "quest-two")
    deeper = world.fork("branch", quest, "--name", "deeper")
    before = transcripts(world)

    asked = world.forkmux("rm", "quest", code=3)
    assert [line.split()[0] for line in asked.out.splitlines()] == ["quest", "deeper"]
    assert deeper.exists()
    together = world.run("sh", "-c", "forkmux rm quest 2>&1", code=3).out
    assert together == asked.out + asked.err

    world.forkmux("rm", "quest", "--yes")
    assert world.focus() == root.id
    eventually(lambda: set(world.panes()) == {root.id, sibling.id})
    assert names(world) == ["proj", "quest-two"]
    assert set(transcripts(world)) == {root.now()["agent_id"], sibling.row["agent_id"]}
    assert (world.project / "README.md").exists()

    world.forkmux("undo")
    assert transcripts(world) == before
    assert world.conversation("deeper")["parent"] == world.conversation("quest")["id"]
    assert "nothing to undo" in world.forkmux("undo", code=1).err


def test_saying_no_deletes_nothing(world, root):
    quest = world.fork("branch", root, "--name", "quest")
    terminal = world.terminal("sh", "-c", "forkmux rm quest; echo exit $?")
    terminal.shows("Delete quest? [y/N]")
    terminal.keys("Enter")
    terminal.shows("exit 1")
    assert quest.exists()


def test_rm_of_a_topic_leaves_the_root_running_with_its_transcript(world, root):
    quest = world.fork("branch", root, "--name", "quest")
    world.forkmux("rm", "proj", "--yes")
    quest.closes()
    assert list(transcripts(world)) == [root.now()["agent_id"]]
    assert "no forks" in world.forkmux("rm", "proj", "--yes", code=1).err

    world.fork("branch", root, "--name", "quest")  # enrolled again, and the name is taken again
    world.forkmux("undo")
    assert [row["name"] for row in world.forkmux("tree", "proj", "--json").json] == [
        "proj",
        "quest-2",
        "quest",
    ]


def test_deleting_the_only_window_lands_on_the_revived_parent(world, root):
    world.attach()
    world.fork("branch", root, "--name", "quest")
    world.forkmux("stop", "proj")
    root.closes()
    world.forkmux("rm", "quest", "--yes")
    assert world.focus() == world.conversation("proj")["pane"]


def test_the_server_lives_even_if_the_parent_cannot_be_revived(world):
    root = world.start(env={"PRACTICE_KEY": "only in its own pane"})
    world.attach()
    quest = world.fork("branch", root, "--name", "quest")
    world.forkmux("stop", "proj")
    for path in [*world.home.glob(".practice/conversations/*"), *world.state.glob("copies/*/*")]:
        path.unlink()
    world.forkmux("rm", "quest", "--yes")
    quest.closes()
    assert world.focus()


def test_the_users_shell_in_the_same_window_stays(world, root):
    quest = world.fork("branch", root, "--name", "quest")
    shell = world.pane(world.tmux("split-window", "-dPF#D", "-t", quest.id).strip())
    world.forkmux("rm", "quest", "--yes")
    quest.closes()
    assert shell.exists()


def test_after_a_restart_no_pane_that_reuses_an_old_id_is_touched(world, root):
    quest = world.fork("branch", root, "--name", "quest")
    world.cut_the_power()
    shells = [world.open() for _ in range(2)]
    assert quest.id in [shell.id for shell in shells]
    assert world.conversation("quest")["pane"] is None
    world.forkmux("stop", "quest")
    world.forkmux("rm", "quest", "--yes")
    assert all(shell.exists() for shell in shells)


def test_a_reused_pid_is_not_signalled(world, root):
    world.fork("branch", root, "--name", "quest")
    world.forkmux("stop", "quest")
    shell = world.open()
    with sqlite3.connect(world.state / "forkmux.db") as database:
        (old,) = database.execute("SELECT supervisor FROM runs").fetchone()
        reused = f"{shell.pid}:{old.partition(':')[2]}"
        database.execute(
            "UPDATE runs SET ended = NULL, supervisor = ?, pane = ?", [reused, shell.id]
        )
    world.forkmux("rm", "quest", "--yes")
    shell.type("echo al''ive\r")
    shell.shows("alive")


def test_a_conversation_cannot_delete_itself_halfway(world, root):
    quest = world.fork("branch", root, "--name", "quest")
    assert "runs inside quest" in quest.ask("RUN: forkmux rm quest --yes").texts("tool")[-1]


def traces(world, word):
    files = [path for path in world.home.rglob("*") if path.is_file()]
    return [path for path in files if word.encode() in path.read_bytes()]


def test_purge_leaves_no_trace(world, root):
    for name in ("walnut", "hazelnut"):
        world.fork("branch", root, "--ask", name).becomes("idle")
    assert "walnut" in world.forkmux("search", "walnut").out
    world.forkmux("rm", "hazelnut", "--yes")
    world.forkmux("rm", "walnut", "--yes", "--purge")
    assert traces(world, "walnut") == []
    assert traces(world, "hazelnut")
    world.forkmux("rm", "--purge", "--yes")
    assert traces(world, "hazelnut") == []
    world.forkmux("undo", code=1)


def test_purging_one_that_went_with_its_ancestor_says_how(world, root):
    upper = world.fork("branch", root, "--name", "upper")
    world.fork("branch", upper, "--name", "lower", "--ask", "walnut").becomes("idle")
    world.forkmux("search", "walnut")
    world.forkmux("rm", "upper", "--yes")
    refused = world.forkmux("rm", "lower", "--purge", "--yes", code=1).err
    assert "went with the deletion of upper" in refused
    assert "`forkmux undo lower --skip`" in refused
    assert traces(world, "walnut")
    world.forkmux("undo", "lower", "--skip", "--yes")
    assert traces(world, "walnut") == []


def test_deletions_expire_after_thirty_days(world, root):
    world.fork("branch", root, "--name", "quest")
    world.forkmux("rm", "quest", "--yes")
    for days, copies in [(29, 2), (2, 1)]:
        with sqlite3.connect(world.state / "forkmux.db") as database:
            database.execute("UPDATE operations SET started = started - ?", [days * 86400])
        world.forkmux("ls")
        assert len(list(world.state.glob("copies/*"))) == copies
    world.forkmux("undo", code=1)


def test_a_conversation_that_a_command_resumed_is_not_ours_to_delete(world, root):
    users_own = root.now()["agent_id"]
    command = f"python -m forkmux.agents.practice.program --resume {users_own}"
    world.open()
    root.enter("/quit")
    root.closes()
    pane = world.chat(world.forkmux("child", "--cmd", command, "--name", "cmd", "--json").json)
    pane.shows("remember the plum")
    eventually(lambda: names(world) == ["cmd", "proj"])
    assert world.conversation("cmd")["agent_id"] is None
    world.forkmux("rm", "cmd", "--yes")
    pane.closes()
    assert list(transcripts(world)) == [users_own]


def test_a_deleted_or_short_name_is_not_taken_for_the_start_of_an_id(world, root):
    precious = world.fork("branch", root, "--name", "precious")
    name = precious.row["id"][:5]
    world.forkmux("rm", name[:3], "--yes", code=1)
    world.fork("branch", root, "--name", name)
    world.forkmux("rm", name, "--yes")
    assert "has been deleted" in world.forkmux("rm", name, "--yes", code=1).err
    assert "Purged 1" in world.forkmux("rm", name, "--purge", "--yes").out
    assert names(world) == ["proj", "precious"]


@pytest.mark.parametrize(("first", "purged"), [([], "upper"), (["proj"], "proj")], ids=str)
def test_a_purge_takes_the_earlier_deletions_below_it_along(world, root, first, purged):
    world.fork("branch", world.fork("branch", root, "--name", "upper"), "--name", "lower")
    for name in ["lower", *first]:
        world.forkmux("rm", name, "--yes")
    world.forkmux("rm", purged, "--purge", "--yes")
    assert "nothing to undo" in world.forkmux("undo", code=1).err


def test_a_root_that_was_deleted_twice_outlasts_the_first_deletion(world, app, root):
    for name in "first", "second":
        world.fork("branch", root, "--name", name)
        world.forkmux("rm", "proj", "--yes")
    journal.expire(app, app.operations.done()[-1])
    world.forkmux("undo")
    assert world.conversation("second")["parent"] == root.now()["id"]
