"""SIGKILL at every write to the journal. The next command finishes or rolls back, and says so."""

import itertools
import signal
import sys

import pytest

from forkmux.system import files
from rig import eventually
from rig.repositories import read, trusted, write
from rig.world import REPOSITORY


def deaths(world, *arguments):
    """Kill the command at each moment in turn, and yield what the next command says."""
    for moment in itertools.count(1):
        dying = (sys.executable, "-P", REPOSITORY / "tests/rig/dying.py", moment)
        result = world.run(*dying, *arguments, code=None)
        if result.code != -signal.SIGKILL:
            assert (result.code, moment > 2) == (0, True), result
            return
        world.git("prune")  # as the user's `git gc --prune=now` would
        yield world.forkmux("ls").err
        assert world.forkmux("ls").err == ""


def each_death_rolls_back(world, everything, *arguments):
    """Up to the moment after its last write, when it is done."""
    before = everything()
    for said in deaths(world, *arguments):
        if not said:
            break
        assert said.startswith("Rolled back"), said
        assert everything() == before
    assert everything() != before
    return before


def each_undo_is_finished(world, everything, before, *redo):
    for said in deaths(world, "undo"):
        if said:
            assert said.startswith("Finished undoing"), said
        else:  # it died before it began
            world.forkmux("undo")
        assert without_talk(everything()) == without_talk(before)
        world.forkmux(*redo)
    assert without_talk(everything()) == without_talk(before)


def without_talk(state):
    """What a parent has been told stays told."""
    told = state["conversations"][0]["agent_id"]
    return {**state, "files": {k: v for k, v in state["files"].items() if told not in k}}


def test_fork(world, root, everything):
    (world.project / "untracked.txt").write_text("mine\n")
    before = everything()
    for said in deaths(world, "fork", root.id, "--name", "side", "--prompt", "the task"):
        if said.startswith("Finished"):
            break
        assert said.startswith("Rolled back"), said
        assert (everything(), world.panes()) == (before, [root.id])
    assert world.request("the task").texts("user") == ["remember the plum", "the task"]
    world.forkmux("wait", "side")
    assert world.conversation("side")["worktree"]


def test_a_fork_that_has_been_worked_in_is_kept_whatever_killed_its_maker(world, root):
    dying = (sys.executable, "-P", REPOSITORY / "tests/rig/dying.py")
    for moment in itertools.count(1):
        world.run(*dying, moment, "branch", root.id, "--name", "quest", code=-signal.SIGKILL)
        if len(world.panes()) > 1:
            break
        world.forkmux("ls")
    quest = world.pane(world.panes()[1])
    quest.shows("remember the plum")
    quest.type("hours of work\r")
    quest.shows("ECHO: hours of work")
    quest.type("/quit\r")
    quest.closes()
    assert world.forkmux("read", "quest").out == "ECHO: hours of work\n"


def test_a_half_written_transcript_goes_with_its_fork_and_no_other_does(world, root):
    folder = world.home / ".practice/conversations"
    before = set(folder.iterdir())
    dying = "import os; from forkmux.cli import main; from forkmux.agents.practice import adapter"
    dying += "; real = adapter.History.save"
    dying += "; adapter.History.save = lambda *given: real(*given[:3], map(os._exit, [9]))"
    world.run(sys.executable, "-c", f"{dying}; main.forkmux()", "branch", root.id, code=9)
    assert set(folder.iterdir()) > before
    with files.replacing(folder / "another") as file:
        assert "Rolled back" in world.forkmux("ls").err
        file.write(b"whole")
    assert set(folder.iterdir()) == before | {folder / "another"}


@pytest.mark.extended
def test_sync(world, dirty_fork, everything):
    before = everything()
    for said in deaths(world, "sync", "side"):
        assert said.startswith("Rolled back"), said
        assert everything() == before
    assert (dirty_fork.folder / "README.md").read_text() == "the parent moved on\n"
    assert (dirty_fork.folder / "theirs.txt").exists()


@pytest.mark.extended
def test_apply_and_its_undo(world, dirty_fork, everything):
    before = each_death_rolls_back(world, everything, "apply", "side")
    assert (world.project / "theirs.txt").exists()
    each_undo_is_finished(world, everything, before, "apply", "side")


@pytest.mark.extended
def test_rm_and_its_undo(world, dirty_fork, everything):
    before = each_death_rolls_back(world, everything, "rm", "side", "--yes")
    assert not dirty_fork.folder.exists()
    each_undo_is_finished(world, everything, before, "rm", "side", "--yes")


@pytest.mark.extended
def test_clean_and_its_undo(world, dirty_fork, everything):
    world.forkmux("apply", "side")
    world.forkmux("stop", "side")
    before = each_death_rolls_back(world, everything, "clean", "--yes")
    assert not dirty_fork.folder.exists()
    each_undo_is_finished(world, everything, before, "clean", "--yes")


@pytest.mark.extended
def test_land(world, dirty_fork, everything):
    before = everything()
    for _ in deaths(world, "land", "side"):
        assert {**everything(), "branches": None} == {**before, "branches": None}
    assert world.git("branch", "--list", "side*").split() == ["side"]
    assert world.git("log", "--name-only", "--format=", "main..side") == "theirs.txt\n"


@pytest.mark.extended
def test_a_fork_that_is_being_set_up(world, everything):
    write(world.project, {".gitignore": "data/\n", "data/set": "1\n"})
    up = world.root / "up"
    trusted(world, f'link = ["data"]\nsetup = "touch {up}"\nteardown = "rm -f {up}"')
    before = everything()
    for said in deaths(world, "new", "--to", "practice"):
        if said.startswith("Finished"):
            break
        assert (everything(), up.exists()) == (before, False)
    assert up.exists()


@pytest.mark.extended
def test_pick(world, root, everything):
    race = ("--to", "practice,practice", "--name", "r", "--prompt", "RUN: pwd >where.txt")
    entrants = [row["name"] for row in world.forkmux("race", root.id, *race, "--json").json]
    world.forkmux("wait", *entrants)
    before = each_death_rolls_back(world, everything, "pick", entrants[0], "--yes")
    assert (world.project / "where.txt").exists()
    eventually(lambda: not world.conversation(entrants[1]))
    world.forkmux("undo")
    assert without_talk(everything()) == without_talk(before)


@pytest.mark.extended
def test_rewind_and_its_undo(world):
    world.set_up()
    chat = world.start()
    chat.ask("RUN: echo one > a.txt")
    first = read(world.project)
    chat.ask("RUN: echo two > a.txt; echo new > b.txt")
    second, window = read(world.project), chat.get("window_id")

    def is_as_before():
        in_place = world.chat("proj").get("window_id") == window
        is_alone = [row["name"] for row in world.conversations()] == ["proj"]
        return in_place and is_alone and read(world.project) == second and not pins()

    def pins():
        return list(world.state.glob("checkpoints/*/pins/*"))

    rewind = "rewind", "proj", "--at=1", "--yes"
    for said in deaths(world, *rewind):
        if not said:
            break
        assert "Rolled back the rewind" in said
        assert is_as_before()
    assert read(world.project) == first
    for said in deaths(world, "undo"):
        if not said:  # it died before it began
            world.forkmux("undo")
        assert is_as_before()
        world.forkmux(*rewind)
    assert is_as_before()


@pytest.mark.extended
def test_setup(world, everything):
    (world.home / ".tmux.conf").write_text("set -g base-index 1\n")
    before = everything()
    for said in deaths(world, "setup", "--yes"):
        assert said.startswith("Rolled back"), said
        assert everything() == before
    assert "forkmux" in (world.home / ".tmux.conf").read_text()
