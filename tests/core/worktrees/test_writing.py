"""How a merge reaches a checkout's files."""

import os
import subprocess
import sys
import threading

import pytest

from forkmux.core import journal
from forkmux.core.worktrees import checkouts
from forkmux.model.errors import NeedsUser, TimedOut
from forkmux.system.editing import replacement
from forkmux.workflows.review import apply
from rig import eventually
from rig.repositories import Fork, commit, edit, read, state, write


def test_a_file_that_is_edited_during_a_replacement_stops_all_of_it(tmp_path):
    top, staging = tmp_path / "top", tmp_path / "staging"
    write(top, {"a": "old\n", "gone": "old\n", "z": "old\n"})

    def replace():
        names = ["a", "new/b", "z"]
        with replacement.replacing(top, staging, written=names, deleted=["gone"]) as folder:
            write(folder, dict.fromkeys(names, "new\n"))
            write(top, {"z": "saved just now\n"})

    with pytest.raises(NeedsUser, match="changed just as"):
        replace()
    assert read(top) == {"a": "old\n", "gone": "old\n", "z": "saved just now\n"}
    assert (sorted(os.listdir(top)), staging.exists()) == (["a", "gone", "z"], False)


def test_files_folders_and_links_change_places_and_come_back(world, app, project, fork):
    (project / "link").symlink_to("src")
    fork.sync()
    before = state(world, project)
    write(fork.path, {"docs": None, "README.md": None, "link": None, "run.sh": "true\n"})
    write(fork.path, {"docs": "a file\n", "README.md/inside": "1\n", "link/app.py": "2\n"})
    (fork.path / "run.sh").chmod(0o755)
    (fork.path / "dangling").symlink_to("nowhere")
    fork.apply()
    assert read(project) == read(fork.path) | {"debug.log": "ignored\n"}
    assert os.access(project / "run.sh", os.X_OK)
    journal.undo(app)
    assert state(world, project) == before
    assert (project / "link").is_symlink()


def test_new_attributes_count_for_the_files_that_come_with_them(project, fork):
    write(fork.path, {".gitattributes": "*.bat text eol=crlf\n", "run.bat": "echo\r\n"})
    fork.apply()
    assert (project / "run.bat").read_bytes() == b"echo\r\n"


def test_a_turn_that_begins_while_apply_waits_for_a_lock_is_waited_for(world, app, project, root):
    fork = Fork(app, project)
    write(fork.path, {"mine": "1\n"})
    with checkouts.fork_lock(app, fork.conversation.id):
        assert "still at work" in world.forkmux("apply", "side", "--timeout", 0.2, code=124).err
        waiting = subprocess.Popen(
            ["forkmux", "apply", "side", "--timeout", "90"],
            env=world.env,
            stderr=subprocess.PIPE,
            text=True,
        )
        assert "Waiting for another" in waiting.stderr.readline()
        root.say("RUN: until [ -e ~/go ]; do sleep 0.1; done; ls mine")
        root.becomes("busy")
    assert any("is busy" in line for line in waiting.stderr)
    (world.home / "go").touch()
    assert waiting.wait() == 0
    root.shows("No such file")
    assert "mine" in read(project)


def test_nothing_is_applied_into_an_entrant_whose_check_is_running(app, project, fork):
    inner = Fork(app, fork.path, "inner")
    write(inner.path, {"mine": "1\n"})
    with checkouts.fork_lock(app, fork.conversation.id), pytest.raises(TimedOut):
        apply.apply(app, inner.conversation._replace(parent=fork.conversation.id), timeout=0.1)


def die_at(world, module, name, *command):
    """Run a command that dies when it calls that name of that module."""
    script = (
        f"import os, {module}; from forkmux.cli import main;"
        f"{module}.{name} = lambda *a, **k: os._exit(9); main.forkmux()"
    )
    world.run(sys.executable, "-c", script, *command, code=9)


def test_a_sync_that_the_fork_has_built_on_is_not_rolled_back(world, app, project, fork):
    write(project, {"news": "1\n"})
    die_at(world, "forkmux.core.worktrees.notes", "write", "sync", "side")
    edit(fork.path, "src/app.py", "line 5", "later work")
    commit(world, fork.path)
    journal.recover(app)
    assert app.lines == ["Finished the sync of side, which was interrupted."]
    assert fork.changed() == ["src/app.py"]


def test_a_commit_of_an_interrupted_apply_outlives_its_rollback(world, app, project, fork):
    write(fork.path, {"mine": "1\n"})
    die_at(world, "forkmux.core.worktrees.merge_steps", "Applied", "apply", "side")
    commit(world, project)
    journal.recover(app)
    assert app.lines == ["Rolled back the apply of side, which was interrupted."]
    assert world.git("show", "HEAD:mine") == "1\n"
    assert world.git("status", "--porcelain") == " D mine\n"
    assert fork.apply() == ["mine"]
    assert world.git("status", "--porcelain") == ""


def test_work_in_a_half_made_fork_is_saved_and_its_setup_is_ended(world, app, project, root):
    world.configure('worktree_setup = "setsid sleep 987 & touch ~/started; wait"')
    making = subprocess.Popen(["forkmux", "fork", root.id], env=world.env)
    threading.Thread(target=making.wait).start()
    eventually((world.home / "started").exists)
    making.kill()
    eventually(lambda: not world.commands("sleep 987"))
    folder = next(world.home.glob(".forkmux-forks/*"))
    write(folder, {"found-it.txt": "and worked here\n"})
    said = world.forkmux("ls").err
    assert not folder.exists()
    saved = said.split("The commit ")[1].split()[0]
    assert world.git("show", f"{saved}:found-it.txt") == "and worked here\n"


def test_undo_takes_new_attributes_out_before_it_writes(world, app):
    for kind in ("clean", "smudge"):
        world.git("config", f"filter.rot.{kind}", "sh rot.sh")
    write(world.project, {"rot.sh": "tr a-z n-za-m\n", "a.txt": "uncommitted words\n"})
    fork, before = Fork(app, world.project), read(world.project)
    write(fork.path, {".gitattributes": "*.txt filter=rot\n", "a.txt": "the fork's words\n"})
    fork.apply()
    assert read(world.project)["a.txt"] == "the fork's words\n"
    journal.undo(app)
    assert read(world.project) == before


def test_a_file_that_git_would_not_store_the_same_way_again_is_applied(world, app):
    world.git("config", "filter.salt.clean", "date +%N; cat")
    world.git("config", "filter.salt.smudge", "tail -n +2")
    write(world.project, {".gitattributes": "*.txt filter=salt\n", "a.txt": "one\n"})
    os.utime(world.project / "a.txt", (1, 1))  # or git would distrust its index, and read it again
    commit(world, world.project)
    fork = Fork(app, world.project)
    write(fork.path, {"a.txt": "two\n"})
    assert fork.apply() == ["a.txt"]
    assert read(world.project)["a.txt"] == "two\n"


@pytest.mark.parametrize("line", ["line 19", "line 5"], ids=["clean", "conflict"])
def test_a_sparse_fork_takes_in_changes_outside_its_folders(world, app, project, line):
    commit(world, project)
    fork = Fork(app, project)
    world.git("sparse-checkout", "init", "--cone", cwd=fork.path)
    world.git("sparse-checkout", "set", "src", cwd=fork.path)
    edit(fork.path, "src/app.py", "line 5", "the fork's")
    edit(project, "src/app.py", line, "the parent's")
    write(project, {"docs/guide.md": "rewritten\n", "tests/test_app.py": None})
    fork.sync()
    write(fork.path, {"src/app.py": read(project)["src/app.py"] + "resolved\n"})
    assert not (fork.path / "docs").exists()
    assert fork.apply() == ["src/app.py"]
    assert read(project)["docs/guide.md"] == "rewritten\n"
