"""A command is killed, or git fails it, at each change in turn. Nothing may be left half done."""

import itertools
import sys

import pytest

from forkmux.core import journal
from rig.repositories import commit, edit, read, state, traces, trusted, write

CHANGES = "*' update-ref '*|*' reset '*|*' -u '*|*'worktree add'*|*includeIf*|*--index-info*"
# forkmux, which dies when its Nth draft of a file in the repository is about to take its place.
DYING_AT_DRAFT = """
import itertools, os, sys
from forkmux.cli import main

moment, drafts = int(sys.argv.pop(1)), itertools.count(1)

def die(event, arguments):
    if event == "os.rename" and "/.git/" in arguments[0] and arguments[0].endswith(".tmp"):
        if next(drafts) == moment:
            os._exit(9)

sys.addaudithook(die)
main.forkmux()
"""


@pytest.fixture
def interrupted(world, app):
    """Yields after each run that was cut short and then recovered, until one gets through."""
    real, count = (world.bin / "git").resolve(), world.root / "count"
    (world.bin / "git").unlink()
    world.script(
        "git",
        f"""case "$FAULT $*" in " "*) ;; {CHANGES})
            echo >> {count}
            [ $(wc -l < {count}) -eq "$AT" ] && case $FAULT in
                kill) {real} "$@"; kill -9 $PPID; exit;;
                fail) echo no space >&2; exit 128;;
            esac
        esac
        exec {real} "$@" """,
    )

    def runs(*arguments, fault="kill"):
        for number in itertools.count(1):
            count.write_text("")
            result = world.forkmux(*arguments, env={"FAULT": fault, "AT": str(number)}, code=None)
            if len(count.read_text()) < number:
                assert number > 2, "there was nothing to interrupt"
                return
            assert result.code == (-9 if fault == "kill" else 1), result
            journal.recover(app)
            assert not app.operations.needing_attention(0), app.lines
            yield

    return runs


@pytest.mark.parametrize("fault", ["kill", "fail"])
def test_a_fork_that_is_cut_short_leaves_nothing(world, app, project, interrupted, fault):
    parent = world.start()
    parent.ask("hello")

    def everything():
        return state(world, project), traces(world), world.panes(), app.conversations.all()

    before = everything()
    for _ in interrupted("fork", parent.id, fault=fault):
        assert everything() == before
    assert traces(world)["worktrees"] == 2


def test_a_fork_whose_agent_exits_at_once_leaves_nothing(world, app, project):
    parent = world.start()
    parent.ask("hello")
    world.script("broken", "echo no licence; exit 9")
    before = traces(world), world.panes()
    assert "no licence" in world.forkmux("fork", parent.id, "--to", "broken", code=1).err
    assert (traces(world), world.panes(), app.conversations.all()) == (*before, [])


def test_a_killed_apply_is_rolled_back(world, project, fork, interrupted):
    write(fork.path, {"mine": "1\n", "README.md": None})
    before = state(world, project), read(fork.path)
    for _ in interrupted("apply", "side"):
        assert (state(world, project), read(fork.path)) == before
        assert fork.changed() == ["README.md", "mine"]
    assert "mine" in read(project)


@pytest.mark.parametrize("line", ["line 19", "line 5"], ids=["clean", "conflict"])
def test_a_killed_sync_is_rolled_back(world, project, fork, interrupted, line):
    edit(fork.path, "src/app.py", "line 5", "the fork's")
    commit(world, fork.path)
    edit(project, "src/app.py", line, "the parent's")
    before = state(world, fork.path), world.git("for-each-ref")
    for _ in interrupted("sync", "side"):
        assert (state(world, fork.path), world.git("for-each-ref")) == before
    assert "the parent's" in read(fork.path)["src/app.py"]


@pytest.mark.parametrize("verb", ["sync", "fork"])
def test_a_command_that_dies_while_it_writes_in_the_git_folder_leaves_no_draft(
    world, app, project, fork, verb
):
    edit(fork.path, "src/app.py", "line 5", "the fork's")
    edit(project, "src/app.py", "line 5", "the parent's")
    arguments = ["sync", "side"]
    if verb == "fork":
        write(project, {".gitignore": "data/\n", "data/set": "1\n"})
        trusted(world, 'link = ["data"]')
        arguments = ["new", "--to", "practice"]

    for moment in itertools.count(1):
        result = world.run(sys.executable, "-c", DYING_AT_DRAFT, moment, *arguments, code=None)
        if result.code != 9:
            break
        assert list(project.glob(".git/**/.forkmux-*.tmp"))
        journal.recover(app)
        assert not list(project.glob(".git/**/.forkmux-*.tmp"))
    assert moment > 2, result


def test_a_killed_rm_is_rolled_back_and_a_killed_undo_is_finished(world, app, fork, interrupted):
    write(fork.path, {"mine": "1\n"})
    before = state(world, fork.path), traces(world), app.conversations.all()
    for _ in interrupted("rm", "side", "--yes"):
        assert (state(world, fork.path), traces(world), app.conversations.all()) == before
    assert not fork.path.exists()
    for _ in interrupted("undo"):
        assert (state(world, fork.path), traces(world), app.conversations.all()) == before
        fork.remove()
