"""What the parent ignores does not reach its history by way of a fork's branch."""

import pytest

from forkmux.model.errors import NeedsUser
from rig.repositories import Fork, commit, read, write


def by_a_commit(world):
    write(world.project, {".gitignore": ".env\n"})


def by_its_own_rules(world):
    write(world.project, {".git/info/exclude": ".env\n"})


def untracked(world, app):
    write(world.project, {".env": "KEY=placeholder\n"})
    return Fork(app, world.project)


def committed_by_mistake(world, app):
    write(world.project, {".env": "KEY=placeholder\n"})
    commit(world, world.project)
    fork = Fork(app, world.project)
    world.git("rm", "--cached", ".env")
    return fork


def made_by_the_fork(world, app):
    fork = Fork(app, world.project)
    write(fork.path, {".env": "KEY=placeholder\n"})
    fork.apply()
    return fork


def only_in_the_fork(world, app):
    return Fork(app, world.project)


@pytest.mark.parametrize(
    ("start", "ignore"),
    [
        (untracked, by_a_commit),
        (untracked, by_its_own_rules),
        (committed_by_mistake, by_a_commit),
        (made_by_the_fork, by_a_commit),
        (only_in_the_fork, by_a_commit),
    ],
)
def test_a_squash_after_a_sync_leaves_it_out(world, app, start, ignore):
    fork = start(world, app)
    ignore(world)
    commit(world, world.project)
    write(world.project, {".env": "KEY=real-value\n"})
    write(fork.path, {".env": "KEY=the-forks\n", "work.txt": "work\n"})
    assert fork.sync().untracked == [".env"]
    assert fork.sync().note is None
    assert fork.changed() == ["work.txt"]
    world.git("merge", "--squash", fork.branch)
    world.git("commit", "-m", "Squash")
    assert ".env" not in world.git("ls-files")
    assert "real-value" not in world.git("log", "--patch", "-m", "--all")
    assert read(world.project)[".env"] == "KEY=real-value\n"
    assert read(fork.path)[".env"] == "KEY=the-forks\n"


def test_apply_does_not_write_over_it(world, app):
    fork = untracked(world, app)
    by_a_commit(world)
    write(world.project, {".env": "KEY=real-value\n"})
    write(fork.path, {"work.txt": "work\n"})
    assert fork.apply() == ["work.txt"]
    write(fork.path, {".env": "KEY=the-forks\n"})
    with pytest.raises(NeedsUser, match="git ignores"):
        fork.apply()
    assert read(world.project)[".env"] == "KEY=real-value\n"
    assert "real-value" not in world.git("log", "--patch", "-m", "--all")


def test_a_file_that_the_fork_added_by_force_stays_its_work(world, project, fork):
    write(fork.path, {"sample.log": "wanted\n"})
    world.git("add", "--force", "sample.log", cwd=fork.path)
    fork.apply()
    write(project, {"news": "1\n"})
    assert fork.sync().untracked == []
    write(fork.path, {"sample.log": "wanted, and longer\n"})
    assert fork.apply() == ["sample.log"]


def test_a_file_that_the_fork_has_stopped_ignoring_stays_its_work(project, fork):
    write(fork.path, {".gitignore": "*.log\n!sample.log\n", "sample.log": "wanted\n"})
    write(project, {"news": "1\n"})
    assert fork.sync().untracked == []
    assert fork.changed() == [".gitignore", "sample.log"]
