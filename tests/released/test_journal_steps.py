"""A release is killed just after each kind of step. The upgraded forkmux settles what it left."""

import ast
import signal
import sqlite3
from contextlib import closing

import pytest

from rig.repositories import write

DIE_AFTER_STEP = """
import os, signal, sys
from forkmux.cli import main
from forkmux.store.operations import Operations

kind, recorded = sys.argv.pop(1), []

def die_before(name):
    original = getattr(Operations, name)
    def wrapped(self, operation, *arguments):
        if operation.id in recorded:
            os.kill(os.getpid(), signal.SIGKILL)
        if arguments[:1] == (kind,):
            recorded.append(operation.id)
        return original(self, operation, *arguments)
    setattr(Operations, name, wrapped)

for name in ("add_step", "move", "drop"):
    die_before(name)
main.forkmux()
"""

FORK = "fork", "proj", "--name", "late"
RACE = "race", "proj", "--to", "practice,practice", "--name", "duel", "--prompt", "the task"
ROLLED_BACK = {
    "opening.Enrolled": FORK,
    "opening.ConversationAdded": FORK,
    "worktrees.Made": FORK,
    "opening.TranscriptWritten": FORK,
    "merging.OriginalsKept": ("apply", "side"),
    "merging.FilesMoved": ("apply", "side"),
    "merging.Applied": ("apply", "side"),
    "merging.Synced": ("sync", "side"),
    "merging.NoteWritten": ("sync", "side"),
    "removal.TranscriptDeleted": ("rm", "side", "--yes"),
    "worktrees.Removed": ("rm", "side", "--yes"),
    "removal.Hidden": ("rm", "side", "--yes"),
    "user_files.MakeFolder": ("setup", "--yes"),
    "user_files.Rewrite": ("setup", "--yes"),
}
FINISHED = {"opening.PaneOpened": FORK, "racing.Entered": RACE}
CHECK = "racing.CheckRan"


def kill_after(world, installation, kind, *arguments):
    dying = installation.python, "-P", "-c", DIE_AFTER_STEP, kind
    world.run(*dying, *arguments, code=-signal.SIGKILL)
    with closing(sqlite3.connect(world.state / "forkmux.db")) as database:
        assert (kind,) in database.execute("SELECT kind FROM steps").fetchall()
    installation.upgrade()


def test_no_kind_of_step_is_left_out(released_package):
    kinds = {
        f"{module.stem}.{node.name}"
        for module in released_package.glob("workflows/steps/*.py")
        for node in ast.parse(module.read_text()).body
        if isinstance(node, ast.ClassDef)
    }
    assert kinds == {*ROLLED_BACK, *FINISHED, CHECK}


@pytest.mark.parametrize("kind", ROLLED_BACK)
def test_it_is_rolled_back(world, installation, old_root, everything, kind):
    if "side" in ROLLED_BACK[kind]:
        side = world.fork("fork", old_root, "--name", "side")
        write(side.row["cwd"], {"README.md": "the fork's\n", "theirs.txt": "new\n"})
    write(world.project, {"mine.txt": "the parent moved on\n"})
    world.env["SHELL"] = "/bin/fish"  # whose start-up file needs a folder
    before = everything()
    kill_after(world, installation, kind, *ROLLED_BACK[kind])
    assert world.forkmux("ls").err.startswith("Rolled back")
    after = everything()
    # Keys may be added to a conversation's JSON.
    names = [[row["name"] for row in state.pop("conversations")] for state in (before, after)]
    assert (after, names[1]) == (before, names[0])
    assert world.forkmux("ls").err == ""


@pytest.mark.parametrize("kind", FINISHED)
def test_it_is_finished(world, installation, old_root, kind):
    kill_after(world, installation, kind, *FINISHED[kind])
    assert world.forkmux("ls").err.startswith("Finished")
    forks = [row for row in world.conversations() if row["worktree"]]
    assert forks
    for fork in forks:
        world.forkmux("send", fork["id"], f"still there, {fork['name']}?")
        assert world.request(f"{fork['name']}?").texts("user")[0] == "remember the plum"


def test_a_check_is_settled(world, installation, old_root):
    world.forkmux(*RACE, "--wait")
    kill_after(world, installation, CHECK, "compare", "duel", "--check", "test -e README.md")
    assert "the check of duel--practice" in world.forkmux("ls").err
    rows = world.forkmux("compare", "duel", "--check", "test -e README.md", "--json").json
    assert [row["check"]["passed"] for row in rows] == [True, True]
