"""Which operation `undo` reverses."""

import sys

import pytest

from forkmux.core import journal
from forkmux.core.conversations.refs import resolve
from forkmux.core.runs import stopping
from forkmux.store.operations import Operations
from forkmux.workflows.manage import remove, trash
from forkmux.workflows.manage.trash import Hidden
from rig.repositories import Fork, read, write
from rig.world import REPOSITORY


def applied(app, repository, name):
    fork = Fork(app, repository, name)
    write(fork.path, {f"{name}.txt": "work\n"})
    fork.apply()
    return fork


def test_in_a_repository_it_stays_there(world, app):
    other, third = world.repository("other"), world.repository("third")
    here = applied(app, world.project, "here")
    applied(app, other, "there")
    refusal = world.forkmux("undo", cwd=third, code=3).err
    assert "the apply of there, in ~/other" in refusal
    world.forkmux("undo", "--skip", cwd=third, code=3)

    result = world.forkmux("undo", cwd=here.path)
    assert (result.out, "Passing over the apply of there" in result.err) == (
        "Undid the apply of here.\n",
        True,
    )
    world.forkmux("undo", code=3)
    assert ("here.txt" in read(world.project), "there.txt" in read(other)) == (False, True)
    world.forkmux("undo", cwd=world.home)
    assert "there.txt" not in read(other)


@pytest.mark.parametrize("answer", ["y", "n"])
def test_on_a_terminal_it_asks(world, app, answer):
    other = world.repository("other")
    applied(app, other, "there")
    terminal = world.terminal("forkmux", "undo")
    terminal.shows("This repository has nothing to undo.")
    terminal.type(f"{answer}\r")
    assert terminal.exit_code() == int(answer == "n")
    assert ("there.txt" in read(other)) == (answer == "n")


def test_a_side_quests_deletion_belongs_to_the_repository_of_its_folder(world, root):
    world.fork("branch", root, "--name", "quest")
    world.forkmux("rm", "quest", "--yes")
    world.forkmux("undo", cwd=world.repository("other"), code=3)
    world.forkmux("undo")
    assert world.conversation("quest")


def test_the_last_is_the_one_that_ended_last(world, app, monkeypatch):
    fork = Fork(app, world.project, "side")
    write(fork.path, {"side.txt": "work\n"})
    # A deletion has begun by the time it stops the agent, which may take seconds.
    monkeypatch.setattr(stopping, "stop", lambda *_: world.forkmux("apply", "side"))
    remove.remove(app, remove.plan(app, resolve(app, "side")))

    assert world.forkmux("undo").out == "Undid the deletion of side.\n"
    assert "side.txt" in read(world.project)
    assert world.forkmux("undo").out == "Undid the apply of side.\n"
    assert ("side.txt" in read(world.project), "side.txt" in read(fork.path)) == (False, True)


def test_operations_are_listed_and_named(world, app):
    assert world.forkmux("undo", "--list").out == "There is nothing to undo.\n"
    other = world.repository("other")
    first, second = applied(app, world.project, "first"), applied(app, other, "second")
    world.forkmux("rename", "first", "renamed")
    world.forkmux("rm", "second", "--yes")
    listed = world.forkmux("undo", "--list", "--json").json
    assert [(e["operation"], e["conversations"][0]["name"], e["repository"]) for e in listed] == [
        ("rm", "second", str(other)),
        ("apply", "second", str(other)),
        ("apply", "renamed", str(world.project)),
    ]
    assert "~/other     the deletion of second" in world.forkmux("undo", "--list").out

    world.forkmux("undo", "renamed", cwd=other)
    assert "first.txt" not in read(world.project)
    assert "nothing to undo for" in world.forkmux("undo", first.conversation.id, code=1).err
    assert "no conversation" in world.forkmux("undo", "nobody", code=1).err
    assert "deletion" in world.forkmux("undo", second.conversation.id[:6]).out
    assert "second.txt" in read(other)
    assert "apply" in world.forkmux("undo", "second").out


def test_after_an_apply_that_was_killed_it_reverses_only_that(world, app):
    applied(app, world.project, "earlier")
    write(Fork(app, world.project, "later").path, {"later.txt": "work\n"})
    world.run(sys.executable, "-P", REPOSITORY / "tests/rig/dying.py", 8, "apply", "later", code=-9)
    assert "later.txt" in read(world.project)
    assert world.forkmux("undo").out == "Undid the apply of later.\n"
    assert read(world.project).keys() == {"README.md", "earlier.txt"}


def test_a_fork_does_not_come_back_before_its_parent(world, root):
    world.fork("branch", root, "--name", "upper")
    world.fork("branch", "upper", "--name", "lower")
    for name in ("lower", "upper"):
        world.forkmux("rm", name, "--yes")
    assert "`forkmux undo upper` first" in world.forkmux("undo", "lower", code=1).err


def test_a_purge_does_not_read_every_operation_for_each_deletion(app, fork, monkeypatch):
    for number in range(40):
        row = fork.conversation._replace(id=f"id{number}", name=f"quest{number}", worktree=None)
        app.conversations.add(row)
        with journal.begin(app, "rm", "a deletion", undoable=True) as steps:
            steps.record(Hidden(row.id))
            app.conversations.update(row.id, deleted=1)
    reads, original = [], Operations.steps
    monkeypatch.setattr(Operations, "steps", lambda *given: reads.append(1) or original(*given))
    trash.empty(app, trash.deletions(app))
    assert app.conversations.get("id7", deleted=True) is None
    assert len(reads) <= 3 * 40
