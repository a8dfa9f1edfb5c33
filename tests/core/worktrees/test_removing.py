import shutil

import pytest

from forkmux.core import journal
from forkmux.model.errors import ForkmuxError, NeedsUser
from rig.repositories import Fork, commit, edit, read, state, traces, write


def run_the_hint(world, error, **options):
    world.run("sh", "-c", error.value.hint.split("`")[1], **options)


def test_rm_names_what_is_there_and_undo_brings_it_back(world, app, project, fork):
    fork.hand_over("the brief")
    write(fork.path, {"committed": "1\n"})
    commit(world, fork.path)
    write(fork.path, {"staged": "first\n"})
    world.git("add", "staged", cwd=fork.path)
    write(fork.path, {"staged": "second\n", "untracked": b"\0", "README.md": None})
    before = state(world, fork.path), traces(world)
    write(fork.path, {"build/a.log": "", "b.log": ""})
    losses = fork.losses()
    assert "unapplied work in 4 files: README.md, committed, staged, untracked." in losses
    assert "ignored files, which undo cannot bring back: b.log, build/." in losses

    fork.remove()
    assert not fork.path.parent.exists()
    assert world.git("branch", "--format=%(refname:short)") == "main\n"
    assert world.git("worktree", "list").count("\n") == 1
    world.git("gc", "--quiet", "--prune=now")
    saved = losses.split("saved as ")[1].split(".\n")[0]
    assert world.git("show", f"{saved}:staged") == "second\n"

    journal.undo(app)
    assert (state(world, fork.path), traces(world)) == before
    assert world.git("show", ":staged", cwd=fork.path) == "first\n"
    assert "the brief" in (fork.path / "HANDOFF.md").read_text()
    assert len(fork.apply()) == 4
    assert "unapplied" not in fork.losses()


def test_an_expired_removal_leaves_no_trace(world, app, project):
    before = traces(world)
    Fork(app, project).remove()
    journal.expire(app, app.operations.done()[0])
    assert traces(world) == before


def test_only_our_own_branch_goes(world, app, project, fork):
    world.git("switch", "-c", "feature", cwd=fork.path)
    assert "has the branch feature checked out" in fork.losses()
    fork.remove()
    assert world.git("branch", "--format=%(refname:short)") == "feature\nmain\n"
    journal.undo(app)
    assert world.git("branch", "--show-current", cwd=fork.path) == "feature\n"
    world.git("worktree", "add", world.home / "users-own", fork.branch)
    fork.remove()
    assert world.git("branch", "--show-current", cwd=world.home / "users-own") == f"{fork.branch}\n"
    world.git("rev-parse", "--verify", fork.branch)


def test_an_open_conflict_survives_rm_and_undo(world, app, project, fork):
    edit(fork.path, "src/app.py", "line 5", "the fork's")
    edit(project, "src/app.py", "line 5", "the parent's")
    fork.sync()
    before = state(world, fork.path)
    fork.remove()
    journal.undo(app)
    assert state(world, fork.path) == before
    with pytest.raises(NeedsUser, match="not resolved"):
        fork.apply()


def test_a_repository_inside_the_worktree_survives_rm_and_undo(world, app, fork):
    write(fork.path, {"vendor/thing/a": "a\n"})
    world.git("init", "--quiet", cwd=fork.path / "vendor/thing")
    assert fork.work().left_out == ["vendor/thing"]
    assert "vendor/thing" in fork.losses()
    fork.remove()
    journal.undo(app)
    assert world.git("status", "--porcelain", cwd=fork.path / "vendor/thing") == "?? a\n"


def test_undo_does_not_overwrite_what_has_taken_the_worktrees_place(app, fork):
    fork.remove()
    write(fork.path, {"other": "1\n"})
    with pytest.raises(ForkmuxError, match="in the way"):
        journal.undo(app)
    assert read(fork.path) == {"other": "1\n"}


def test_a_worktree_deleted_by_hand_can_be_brought_back_or_forgotten(world, app, project, fork):
    write(fork.path, {"committed": "1\n"})
    commit(world, fork.path)
    shutil.rmtree(fork.path)
    with pytest.raises(ForkmuxError, match="has been moved or deleted") as error:
        fork.sync()
    assert "already gone" in fork.losses()
    assert "unapplied work in 1 file" in fork.losses()
    fork.remove()
    assert traces(world)["worktrees"] == 1
    journal.undo(app)
    run_the_hint(world, error)
    assert fork.apply() == ["committed"]


def test_a_moved_repository_is_named_and_followed_once_repaired(world, app, project, fork):
    write(fork.path, {"mine": "1\n"})
    moved = world.project = project.rename(world.home / "moved")
    with pytest.raises(ForkmuxError, match="proj, which has been moved or deleted") as error:
        fork.apply()
    run_the_hint(world, error, cwd=moved)
    assert fork.apply() == ["mine"]
    assert "mine" in read(moved)


def test_files_that_cannot_be_saved_are_not_deleted(world, project, fork):
    world.project = project.rename(world.home / "moved")
    assert "the folder will stay" in fork.losses()
    fork.remove()
    assert "README.md" in read(fork.path)


def test_what_no_commit_would_hold_survives_rm_and_undo(world, app, project, fork):
    world.git("config", "filter.strip.clean", "sed /^OUTPUT/d")
    write(fork.path, {".gitattributes": "* text=auto\n*.nb filter=strip\n", "a.nb": "OUTPUT\n"})
    commit(world, fork.path)
    world.git("update-index", "--skip-worktree", "README.md", cwd=fork.path)
    write(fork.path, {"README.md": "only here\n", "run.bat": "one\r\n"})
    write(fork.path, {"staged.bat": "one\r\n"})
    world.git("add", "staged.bat", cwd=fork.path)
    before = read(fork.path)
    assert "git does not watch, kept only for undo: README.md." in fork.losses()
    fork.remove()
    journal.undo(app)
    assert read(fork.path) == before


def test_a_purge_promises_nothing_and_names_each_kind_of_ignored_file(world, fork):
    logs = {f"src/{number}.log": "" for number in range(20)}
    write(fork.path, {".gitignore": "*.log\n*.db\n", "src/z.db": "results", **logs})
    listed = world.forkmux("rm", "side", "--purge", code=3).out
    assert "1 file: .gitignore. It will be lost." in listed
    assert "bring back: *.log (20), src/z.db." in listed
