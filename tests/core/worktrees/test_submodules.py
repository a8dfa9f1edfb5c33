import shutil

import pytest

from forkmux.core import journal
from forkmux.model.errors import NeedsUser
from rig.repositories import Fork, commit, read, state, write

ADD = "-c", "protocol.file.allow=always", "submodule", "--quiet"


@pytest.fixture
def project(world):
    """With a submodule that has one of its own. Their upstreams are gone."""
    outer, inner = world.repository("outer"), world.repository("inner")
    world.git(*ADD, "add", inner, "inner", cwd=outer)
    commit(world, outer)
    world.git(*ADD, "add", outer, "lib")
    world.git(*ADD, "update", "--init", "--recursive")
    commit(world, world.project)
    for upstream in outer, inner:
        shutil.rmtree(upstream)
    return world.project


def test_submodules_come_from_local_objects_as_they_are(world, app, project):
    write(project, {"lib/README.md": "edited\n", "lib/inner/new": "untracked\n"})
    before = state(world, project), state(world, project / "lib")
    fork = Fork(app, project)
    assert read(fork.path) == read(project)
    assert (state(world, project), state(world, project / "lib")) == before
    assert (
        world.git("remote", "get-url", "origin", cwd=fork.path / "lib") == f"{world.home}/outer\n"
    )
    assert (fork.changed(), fork.work().left_out) == ([], ["lib"])
    fork.remove()
    journal.undo(app)
    assert read(fork.path) == read(project)


def test_a_submodules_new_commit_travels_both_ways(world, app, project, fork):
    write(project, {"lib/from-parent": "1\n"})
    commit(world, project / "lib")
    fork.sync()
    assert "lib/from-parent" in read(fork.path)
    assert fork.changed() == []
    write(fork.path, {"lib/from-fork": "1\n"})
    commit(world, fork.path / "lib")
    assert fork.apply() == ["lib"]
    assert read(project) == read(fork.path)
    journal.undo(app)
    assert "lib/from-fork" not in read(project)
    assert world.git("branch", "--show-current", cwd=project / "lib") == "main\n"


def test_commits_on_both_sides_are_a_conflict_until_it_is_dealt_with(world, project, fork):
    for folder, name in (project, "from-parent"), (fork.path, "from-fork"):
        write(folder, {f"lib/{name}": "1\n"})
        commit(world, folder / "lib")
    assert fork.sync().conflicts == ["lib"]
    with pytest.raises(NeedsUser, match="not resolved"):
        fork.apply()
    world.git("add", "lib", cwd=fork.path)
    assert fork.apply() == ["lib"]


def test_edits_that_came_along_do_not_block_the_parents_commit_of_them(world, app, project):
    write(project, {"lib/README.md": "draft\n", "lib/new": "draft\n"})
    fork = Fork(app, project)
    write(fork.path, {"lib/own": "the fork's\n"})
    write(project, {"lib/README.md": "final\n"})
    commit(world, project / "lib")
    assert [file.path for file in fork.sync().files] == ["lib"]
    assert read(fork.path) == read(project) | {"lib/own": "the fork's\n"}
    assert world.git("status", "--porcelain", cwd=fork.path / "lib") == "?? own\n"
    assert fork.changed() == []


def test_the_forks_own_conflicting_edit_is_named_and_kept(world, project, fork):
    write(fork.path, {"lib/README.md": "the fork's\n"})
    write(project, {"lib/README.md": "the parent's\n", "news": "1\n"})
    commit(world, project / "lib")
    before = read(fork.path), state(world, fork.path / "lib")
    with pytest.raises(NeedsUser, match="in the submodule") as refusal:
        fork.sync()
    assert refusal.value.detail == "README.md"
    assert (read(fork.path), state(world, fork.path / "lib")) == before


def test_undo_brings_back_the_parents_edits_that_the_fork_had_committed(world, app, project):
    write(project, {"lib/README.md": "uncommitted\n", "lib/inner/staged": "1\n"})
    world.git("add", "staged", cwd=project / "lib/inner")
    places = project, project / "lib", project / "lib/inner"
    before = [state(world, place) for place in places]
    fork = Fork(app, project)
    write(fork.path, {"lib/inner/from-fork": "1\n"})
    for folder in ("lib/inner", "lib"):
        commit(world, fork.path / folder)
    fork.apply()
    assert read(project) == read(fork.path)
    assert world.git("status", "--porcelain", cwd=project / "lib") == ""
    world.git("gc", "--quiet", "--prune=now", cwd=project / "lib")
    journal.undo(app)
    assert [state(world, place) for place in places] == before


def test_a_submodule_that_the_parent_adds_arrives_with_a_sync(world, project, fork):
    world.git(*ADD, "add", world.repository("later"), "vendor/later")
    fork.sync()
    assert read(fork.path) == read(project)
    assert fork.changed() == []


def test_undo_keeps_what_was_staged_in_a_submodule_since(world, app, project, fork):
    write(fork.path, {"lib/from-fork": "1\n"})
    commit(world, fork.path / "lib")
    fork.apply()
    write(project, {"lib/later": "1\n"})
    world.git("add", "later", cwd=project / "lib")
    journal.undo(app)
    assert world.git("status", "--porcelain", cwd=project / "lib") == "A  later\n"
