"""Before it deletes, `rm` looks at what is there now."""

import os
import shutil
from pathlib import Path

import pytest

from forkmux.core import journal
from forkmux.system import files
from rig.repositories import read, write


def test_an_agent_of_another_conversation_keeps_the_worktree(world, root):
    folder = Path(world.fork("fork", root, "--name", "side").row["cwd"])
    (folder / "sub").mkdir()
    other = world.start(cwd=folder / "sub")
    refusal = world.forkmux("rm", "side", "--yes", code=3).err
    assert f"forkmux stop {other.name}" in refusal
    assert world.conversation("side")["status"] == "idle"
    world.forkmux("stop", other.name)
    world.open("sleep", "987", cwd=folder)
    assert "sleep (pid" in world.forkmux("rm", "side", "--yes").out
    assert not folder.exists()


def test_after_clear_the_agent_in_our_own_pane_keeps_it_too(world):
    parent = world.start("claude")
    parent.ask("remember the plum")
    fork = world.fork("fork", parent, "--name", "side").ready()
    fork.enter("/clear")
    fork.hides("plum")
    fork.ask("something else")
    assert "still works in the worktree" in world.forkmux("rm", "side", "--yes", code=3).err
    assert Path(fork.row["cwd"], "README.md").exists()


def test_pick_changes_nothing_while_an_agent_works_in_a_loser(world, root):
    task = "--to", "practice,practice", "--prompt", "RUN: pwd >where.txt", "--wait", "--json"
    winner, loser = world.forkmux("race", root.id, *task).json
    world.start(cwd=loser["cwd"])
    world.forkmux("pick", winner["name"], "--yes", code=3)
    assert "where.txt" not in read(world.project)
    world.forkmux("pick", winner["name"], "--keep")
    assert "where.txt" in read(world.project)


def replaced_by_a_clone(world, fork):
    world.git("worktree", "remove", "--force", fork.path)
    world.git("clone", "--quiet", world.project, fork.path)
    return fork.path


def replaced_by_another_worktree(world, fork):
    world.git("worktree", "remove", "--force", fork.path)
    world.git("worktree", "add", "-b", "mine", fork.path)
    return fork.path


def moved(world, fork):
    world.git("worktree", "move", fork.path, world.home / "kept")
    return world.home / "kept"


def moved_with_a_link_left(world, fork):
    fork.path.symlink_to(moved(world, fork))
    return world.home / "kept"


def locked(world, fork):
    world.git("worktree", "lock", fork.path)
    return fork.path


@pytest.mark.parametrize(
    "change",
    [replaced_by_a_clone, replaced_by_another_worktree, moved, moved_with_a_link_left, locked],
)
def test_a_checkout_that_the_user_has_taken_over_stays(world, fork, change):
    folder = change(world, fork)
    write(folder, {"mine.txt": "mine\n"})
    assert "the folder will stay" in world.forkmux("rm", "side", "--yes", "--purge").out
    assert "mine.txt" in world.git("status", "--porcelain", cwd=folder)


def test_a_worktree_inside_an_ignored_folder_survives_rm_and_undo(world, app, fork):
    write(fork.path, {".gitignore": ".claude/\n"})
    inner = fork.path / ".claude/worktrees/own"
    world.git("worktree", "add", "-b", "own", inner, cwd=fork.path)
    write(inner, {"unsaved.txt": "work\n"})
    assert "work in other repositories" in fork.losses()
    fork.remove()
    journal.undo(app)
    assert world.git("status", "--porcelain", cwd=inner) == "?? unsaved.txt\n"


def test_what_is_mounted_in_a_worktree_is_not_deleted(world, fork, mount):
    write(world.home, {"datasets/db": "rows\n"})
    write(fork.path, {".gitignore": "my data/\n", "my data/.keep": ""})
    mount("--bind", world.home / "datasets", fork.path / "my data")
    assert "/my data" in world.forkmux("rm", "side", "--yes", code=3).err
    # The rollback of a fork whose set-up command has mounted something cannot refuse.
    assert files.remove_what_we_may(fork.path) == [fork.path / "my data"]
    assert read(world.home / "datasets") == {"db": "rows\n"}


@pytest.mark.skipif(os.getuid() != 0 or not shutil.which("setpriv"), reason="needs a second user")
@pytest.mark.parametrize("is_ignored", [True, False])
def test_a_folder_of_another_user(world, fork, is_ignored):
    write(fork.path, {"work.txt": "unapplied\n", "data/db": "rows\n"})
    write(fork.path, {".gitignore": "data/\n" if is_ignored else ""})
    world.run("chown", "-R", "999:999", fork.path / "data")

    def as_user(*arguments, code=0):
        return world.run("setpriv", "--bounding-set=-all", "forkmux", *arguments, code=code)

    if is_ignored:
        assert "/data, which is another user's" in as_user("rm", "side", "--yes").err
        assert not fork.path.exists()
        as_user("undo")
    else:  # its files could not be kept exactly
        assert "/data" in as_user("rm", "side", "--yes", code=1).err
        assert read(fork.path)["data/db"] == "rows\n"
    assert as_user("ls").err == ""
    assert read(fork.path)["work.txt"] == "unapplied\n"
    assert "work.txt" in fork.changed()
