"""`rm` and `clean` of a fork on a host."""

from pathlib import Path

import pytest

from rig.repositories import changed_paths, traces, trusted, write


def test_rm_removes_both_sides_and_undo_brings_both_back(world, root, big):
    write(world.project, {".gitignore": "*.log\n"})
    trusted(world, 'teardown = "touch ~/torn-down"')
    before = traces(world)
    there = Path(world.forkmux("fork", root.id, "--host=big", "--name=far", "--json").json["cwd"])
    write(there, {"work": "unapplied\n", "own.log": "ignored"})
    big.forkmux("child", "--from", "far", "--name", "made-there")
    asked = world.forkmux("rm", "far", code=3).out
    assert "unapplied work in 1 file: work" in asked
    assert "undo cannot bring back: own.log" in asked
    assert "go too: made-there" in asked

    world.forkmux("rm", "far", "--yes")
    assert (big.conversations(), there.exists()) == ([], False)
    assert ((big.home / "torn-down").exists(), (world.home / "torn-down").exists()) == (True, False)
    world.forkmux("undo")
    assert changed_paths(world, "far") == ["work"]
    assert list(world.home.rglob("work")) == []
    world.forkmux("send", "far", "back again")
    assert big.request("back again").texts("user") == ["remember the plum", "back again"]

    world.forkmux("rm", "far", "--yes", "--purge")
    assert traces(world) == before
    assert big.forkmux("undo", "--list", "--json").json == []
    assert big.holding("remember the plum") == []


@pytest.mark.extended
def test_clean_removes_it_once_its_work_is_applied(world, big, there):
    write(there, {"work": "done\n"})
    world.forkmux("stop", "far")
    assert "not applied" in world.forkmux("clean", "--yes").err
    world.forkmux("apply", "far")
    write(there, {"notes.log": "only here"})
    assert "ignored files of its own: notes.log" in world.forkmux("clean", "--yes").err
    (there / "notes.log").unlink()
    assert [one["reason"] for one in world.forkmux("clean", "--yes", "--json").json] == ["applied"]
    assert big.conversations() == []


@pytest.mark.extended
def test_clean_keeps_no_fork_for_an_ignored_file_that_is_as_it_was_given(world, root, hosts):
    hosts().add("--send-ignored", ".env.test")
    write(world.project, {".gitignore": ".env*\n", ".env.test": "sent\n"})
    trusted(world, 'setup = "echo made > .env.made"')
    for name in ("same", "edited"):
        there = world.forkmux("fork", root.id, "--host=big", "--name", name, "--json").json["cwd"]
        world.forkmux("stop", name)
    write(there, {".env.test": "its own\n"})
    assert "ignored files of its own: .env.test." in world.forkmux("clean", "--yes").err
    assert [row["name"] for row in world.conversations()] == ["proj", "edited"]


def test_a_fork_whose_host_is_removed_is_said_to_stay_there(world, big, there):
    world.forkmux("host", "remove", "big", "--yes")
    assert "host add big DESTINATION" in world.forkmux("send", "far", "hello", code=None).err
    assert "the fork stays there" in world.forkmux("rm", "far", "--yes").err
    assert [row["name"] for row in big.conversations()] == ["far"]
