"""What was fetched from a host outlasts its mirror here and its worktree there."""

import shutil

import pytest

from rig.repositories import changed_paths, read, write


@pytest.mark.parametrize("deleted", ["folder", "worktree", "branch"])
@pytest.mark.parametrize("is_part", [False, True])
@pytest.mark.extended
def test_its_mirror_here_is_made_again_if_it_is_deleted(world, big, there, deleted, is_part):
    write(there, {"one": "1\n", "rest": "r\n"})
    world.forkmux("apply", "far", *(["--", "one"] if is_part else []))
    write(there, {"two": "2\n"})
    shutil.rmtree(world.home / ".forkmux-forks")
    if deleted != "folder":
        world.git("worktree", "prune")
    if deleted == "branch":
        listed = world.git("branch", "--list", "--format=%(refname:short)", "fork/*")
        world.git("branch", "-D", *listed.split())
    assert changed_paths(world, "far") == (["rest", "two"] if is_part else ["two"])
    write(world.project, {"three": "3\n"})
    assert "amended" not in world.forkmux("sync", "far").err
    assert {"one", "rest", "two", "three"} <= read(there).keys()


def test_rm_names_its_unapplied_work_even_if_the_mirror_is_deleted(world, there):
    write(there, {"work": "w\n"})
    shutil.rmtree(world.home / ".forkmux-forks")
    asked = world.forkmux("rm", "far", "--purge", code=3)
    assert "unapplied work in 1 file: work" in asked.out + asked.err


@pytest.mark.extended
def test_what_was_fetched_outlasts_the_mirror_while_the_host_is_down(world, big, there):
    write(there, {"work": "w\n"})
    world.forkmux("diff", "far")
    shutil.rmtree(world.home / ".forkmux-forks")
    world.git("worktree", "prune")
    world.git("gc", "--quiet", "--prune=now")
    big.link.cut()
    assert changed_paths(world, "far") == ["work"]


@pytest.mark.extended
def test_what_was_fetched_can_be_applied_after_its_worktree_there_is_deleted(world, there):
    write(there, {"work": "w\n"})
    world.forkmux("diff", "far")
    world.forkmux("stop", "far")
    shutil.rmtree(there)
    assert "has been moved or deleted" in world.forkmux("apply", "far").err
    assert (world.project / "work").read_text() == "w\n"
    assert "far stays, as its folder on its host" in world.forkmux("clean", "--yes").err
    assert "What was last fetched" in world.forkmux("rm", "far", "--yes").err
