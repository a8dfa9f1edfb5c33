"""Whatever a fork does with git, none of its parent's work lands as its own."""

import pytest

from forkmux.core import journal
from forkmux.model import NeedsUser
from rig.repositories import Fork, commit, edit, landed_changes, write

APP = "src/app.py"
MADE = {"made": "1\n"}


@pytest.mark.parametrize(
    "script",
    [
        "git commit -q --amend --reset-author -m Mine",
        "git commit -q --amend --no-edit",
        "git reset -q --soft main; git branch -m mine; git commit -qm Mine",
        "git commit -qm Mine; git rebase -q --force-rebase main",
        "git reset -q --hard main; echo 1 >made",
    ],
)
@pytest.mark.parametrize("is_committed_since", [False, True])
def test_after_it_has_rewritten_the_parents_snapshot(world, fork, script, is_committed_since):
    write(fork.path, MADE)
    world.run(
        "sh", "-ec", f"git add -A; {script}; git reflog expire --expire=now --all", cwd=fork.path
    )
    if is_committed_since:
        commit(world, world.project)
    fork.land()
    assert landed_changes(world) == MADE


def test_where_the_two_are_mixed_it_refuses_until_a_sync(world, app, project):
    edit(project, APP, "line 2", "the parent's")
    edit(project, APP, "line 15", "the parent's too")
    fork = Fork(app, project)
    edit(fork.path, APP, "the parent's too", "line 15")
    write(fork.path, MADE)
    world.run("sh", "-ec", "git add -A; git commit -q --amend -m Mine", cwd=fork.path)
    with pytest.raises(NeedsUser, match="cannot be told from") as raised:
        fork.land()
    assert raised.value.detail == APP
    world.forkmux("sync", "side", "--parent", code=None)
    fork.land()
    assert landed_changes(world) == MADE


@pytest.mark.parametrize(
    "script",
    [
        f"git checkout --theirs {APP}; git add -A; git stash; git stash pop",
        f"git merge --abort; git checkout main~1 -- {APP}",
    ],
)
def test_after_it_has_left_a_sync_unfinished(world, app, script):
    write(world.project, {APP: "old\n"})
    commit(world, world.project)
    fork = Fork(app, world.project)
    write(fork.path, MADE | {APP: "the fork's\n"})
    write(world.project, {APP: "the user's\n"})
    commit(world, world.project)
    write(world.project, {"private": "a secret\n", "README.md": "a draft\n"})
    assert fork.sync().conflicts == [APP]
    world.run("sh", "-ec", script, cwd=fork.path)
    fork.land()
    assert landed_changes(world) == MADE


def test_after_it_has_merged_another_forks_branch(world, app, project, fork):
    write(fork.path, MADE)
    commit(world, fork.path)
    clean = Fork(app, project, "clean", base="main")
    clean.sync(f"refs/heads/{fork.branch}")
    clean.land()
    assert landed_changes(world, "clean") == MADE


def test_after_it_has_pulled_what_the_parent_has_not(world, github, fork):
    github.push_as_colleague("main", {"theirs": "1\n"})
    write(fork.path, MADE)
    commit(world, fork.path)
    world.git("pull", "--no-rebase", "--no-edit", "origin", "main", cwd=fork.path)
    fork.land()
    assert landed_changes(world) == MADE


@pytest.mark.parametrize("base", [None, "main~1"])
def test_copies_of_ignored_files_never_land(world, app, base):
    secrets = {".env": "KEY=1\n", ".claude/settings.local.json": "{}\n"}
    write(world.project, secrets | {".gitignore": ".env\n.claude/\n", ".worktreeinclude": ".env\n"})
    commit(world, world.project)
    fork = Fork(app, world.project, base=base)
    assert fork.changed() == []
    write(fork.path, {".gitignore": "*.log\n"})
    fork.land()
    assert landed_changes(world, since=base or "main") == {".gitignore": "*.log\n"}


def test_trying_the_work_and_stashing_it_takes_nothing_off_the_branch(world, app):
    fork = Fork(app, world.project)
    write(fork.path, MADE)
    fork.land()
    fork.apply()
    world.git("stash", "--include-untracked")
    fork.sync()
    write(fork.path, {"more": "1\n"})
    fork.land()
    assert landed_changes(world) == MADE | {"more": "1\n"}
    assert any("discarded the work in made" in line for line in app.lines)
    world.git("stash", "pop")
    fork.sync()
    fork.remove()
    journal.undo(app)
    assert fork.land().files == ()
