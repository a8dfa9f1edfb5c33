"""Each gives a clear message and loses nothing."""

import json
import os
import shutil
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from rig import eventually
from rig.disks import fill


def is_clear(result, cause):
    assert cause in result.err, result
    assert "Unexpected" not in result.err
    assert "Traceback" not in result.err
    return True


def test_a_full_disk_at_any_point_of_a_fork(world, mount, everything):
    world.state.mkdir(parents=True, mode=0o700)
    mount("-t", "tmpfs", "-o", "size=2m,mode=700", "none", world.state)
    root = world.start()
    root.ask("remember the plum")
    before = everything()
    for room in range(0, 600_000, 40_000):
        fill(world.state, leave=room)
        result = world.forkmux("fork", root.id, "--name", "side", code=None)
        (world.state / "filler").unlink()
        if world.conversation("side"):
            break
        assert is_clear(result, "full" if "full" in result.err else "has room")
        assert (everything(), world.panes()) == (before, [root.id])
    assert room > 0
    assert world.chat("side").ask("next").texts("user")[0] == "remember the plum"


def test_a_full_disk_does_not_let_rm_delete_what_it_could_not_copy(world, root, mount):
    quest = world.fork("branch", root, "--name", "quest")
    quest.ask("only here")
    mount("-t", "tmpfs", "-o", "size=8k", "none", world.state / "copies")
    fill(world.state / "copies")
    assert is_clear(world.forkmux("rm", "quest", "--yes", code=1), "disk is full")
    assert world.forkmux("read", "quest").out == "ECHO: only here\n"


def test_a_full_disk_is_named_when_it_stops_the_entrants_of_a_race(world, mount):
    histories = world.home / ".practice/conversations"
    histories.mkdir(parents=True, exist_ok=True)
    mount("-t", "tmpfs", "-o", "size=64k", "none", histories)
    root = world.start()
    root.ask("remember the plum")
    fill(histories)
    result = world.forkmux("race", root.id, "--to=practice,practice", "--prompt=the task", code=1)
    assert result.err.count("The disk is full.") == 2
    assert "Free some space" in result.err
    assert world.panes() == [root.id]


def test_a_read_only_state_folder(world, root, mount):
    world.forkmux("ls")
    mount("--bind", "-o", "ro", world.state, world.state)
    assert is_clear(world.forkmux("child", "--from", root.id, code=1), "state folder")
    assert world.panes() == [root.id]


def test_a_locked_database(world, root):
    world.forkmux("ls")
    holder = sqlite3.connect(world.state / "forkmux.db", isolation_level=None)
    holder.execute("BEGIN IMMEDIATE")
    assert world.conversations()
    assert is_clear(world.forkmux("child", "--from", root.id, code=1), "locked")
    holder.close()
    assert world.panes() == [root.id]


def test_a_damaged_database_is_named_and_doctor_mends_it(world, root):
    world.fork("branch", root, "--name", "quest")
    world.forkmux("stop", "quest")
    (world.state / "forkmux.db").write_bytes(b"not a database" * 1000)
    assert is_clear(world.forkmux("ls", code=1), "doctor --fix")
    world.forkmux("doctor", "--fix", code=None)
    assert [row["pane"] for row in world.conversations()] == [root.id]
    assert len(list(world.home.glob(".practice/conversations/*"))) == 2


@pytest.mark.parametrize("when", ["before", "after"])
def test_tmux_dying_as_the_pane_is_made(world, root, everything, when):
    world.fork("branch", root)
    before = everything()
    make, kill = '$real "$@"', "$real kill-server"
    fault = f"{kill}; exit 1" if when == "before" else f"{make}; {kill}"
    world.wrap_tmux(f'case "$*" in *new-session*) {fault};; *) exec {make};; esac')
    assert is_clear(world.forkmux("fork", root.id, code=1), "forkmux: ")
    eventually(lambda: not world.processes())
    assert everything() == before


def test_a_worktree_deleted_by_hand(world, dirty_fork):
    world.forkmux("stop", "side")
    shutil.rmtree(dirty_fork.folder)
    for verb in ("diff", "sync", "apply", "jump"):
        assert is_clear(
            world.forkmux(verb, "side", code=1), "gone" if verb == "jump" else "deleted"
        )
    world.forkmux("rm", "side", "--yes")
    assert "fork/" not in world.git("branch")


def test_a_moved_repository(world, dirty_fork):
    moved = world.project.rename(world.home / "moved")
    for verb in ("diff", "sync", "apply"):
        assert is_clear(world.forkmux(verb, "side", code=1, cwd=moved), "moved")
    world.forkmux("rm", "side", "--yes", code=None, cwd=moved)
    world.forkmux("undo", code=None, cwd=moved)
    assert (dirty_fork.folder / "theirs.txt").exists()
    moved.rename(world.project)
    world.forkmux("apply", "side")
    assert (world.project / "theirs.txt").exists()


@pytest.mark.parametrize(
    "rivals", [("apply", "apply"), ("apply", "sync"), ("apply", "rm"), ("sync", "rm"), ("rm", "rm")]
)
@pytest.mark.extended
def test_two_commands_racing_on_one_fork(world, dirty_fork, rivals):
    def run(verb):
        return world.forkmux(verb, "side", *["--yes"] * (verb == "rm"), code=None)

    with ThreadPoolExecutor() as pool:
        results = list(pool.map(run, rivals))
    assert 0 in [result.code for result in results]
    assert all(is_clear(result, "") for result in results)
    if not world.conversation("side"):
        world.forkmux("undo")
    world.forkmux("apply", "side")
    assert (world.project / "theirs.txt").read_text() == "from the fork\n"
    assert (world.project / "README.md").read_text() == "the parent moved on\n"


def test_doctor_ends_what_a_killed_supervisor_left_and_nothing_else(world, root):
    (world.bin / "ssh-agent").symlink_to("/bin/sleep")

    def cut_off(tie, seconds):
        stubborn = f"setsid -f sh -c 'trap \"\" TERM; env -i HOME=$HOME sleep {seconds}; :'"
        command = f"setsid -f ssh-agent {seconds}; {stubborn}; cat"
        child = world.fork("child", root, tie, "--cmd", command)
        eventually(lambda: {f"sleep {seconds}", f"ssh-agent {seconds}"} <= set(world.commands()))
        os.kill(child.pid, signal.SIGKILL)
        child.closes()

    cut_off("--tied", 901)
    cut_off("--free", 902)
    world.fork("child", root, "--cmd", "sleep 903")

    assert "left these running: sh (pid" in world.forkmux("doctor").out
    assert "Ended sh (pid" in world.forkmux("doctor", "--fix").out

    assert world.commands("sleep 901") == []
    assert {"ssh-agent 901", "sleep 902", "sleep 903"} <= set(world.commands())
    assert "left these" not in world.forkmux("doctor").out


def test_an_agents_state_in_an_unforeseen_shape_points_to_the_selftest(world):
    parent = world.start("claude")
    parent.ask("hello")
    (entry,) = world.home.glob(".claude/sessions/*.json")
    entry.write_text(json.dumps(json.loads(entry.read_text()) | {"startedAt": "at noon"}))

    complaint = world.forkmux("child", "--from", parent.id, code=1).err

    assert "data from Claude Code" in complaint
    assert "`forkmux doctor --selftest claude`" in complaint
    assert world.panes() == [parent.id]
