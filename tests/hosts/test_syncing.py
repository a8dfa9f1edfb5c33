"""`sync` with a fork on a host: conflicts, and the rest of a partial apply."""

from pathlib import Path

import pytest

from rig.repositories import changed_paths, commit, edit, read, state, write


@pytest.mark.extended
def test_a_part_is_applied_and_the_rest_later(world, big, there):
    write(there, {"one": "1\n", "two": "2\n"})
    world.forkmux("apply", "far", "--", "one")
    assert changed_paths(world, "far") == ["two"]
    write(there, {"three": "3\n"})
    commit(big, there)
    write(world.project, {"one": "the parent has gone on\n"})
    world.forkmux("sync", "far")
    assert changed_paths(world, "far") == ["three", "two"]
    assert (there / "one").read_text() == "the parent has gone on\n"
    world.forkmux("apply", "far")
    assert {"one", "two", "three"} <= read(world.project).keys()


def test_a_conflict_is_synced_resolved_there_and_applied(world, big, there):
    edit(there, "src/app.py", "line 5", "the fork's")
    edit(world.project, "src/app.py", "line 5", "the parent's")
    write(world.project, {"news": "committed\n"})
    world.git("add", "news")
    world.git("commit", "--quiet", "-m", "News", "news")
    before = state(world, world.project)
    assert "conflicts with its parent's" in world.forkmux("apply", "far", code=3).err
    synced = world.forkmux("sync", "far", "--json", code=3).json
    assert synced["conflicts"] == ["src/app.py"]
    assert "News" in Path(synced["note"]).read_text()
    big.request(synced["note"])
    world.forkmux("wait", "far")
    assert world.conversation("far")["attention"]["reason"] == "conflict"
    assert "not resolved yet" in world.forkmux("apply", "far", code=3).err
    assert state(world, world.project) == before

    write(there, {"src/app.py": "both\n"})
    world.forkmux("apply", "far")
    assert read(world.project) == before[0] | {"src/app.py": "both\n"}
    assert world.forkmux("sync", "far").out == "far is up to date.\n"


@pytest.mark.extended
def test_a_merge_that_the_agent_aborts_takes_nothing_from_the_parent(world, big, there):
    edit(there, "src/app.py", "line 5", "the fork's")
    edit(world.project, "src/app.py", "line 5", "the parent's")
    write(world.project, {"news": "new\n"})
    world.forkmux("sync", "far", code=3)
    world.forkmux("wait", "far")
    big.git("merge", "--abort", cwd=there)
    assert changed_paths(world, "far") == ["src/app.py"]


@pytest.mark.parametrize(
    "detour",
    [["commit --quiet --amend -m Better"], ["switch --quiet --detach HEAD~2", "switch -q -"]],
)
@pytest.mark.extended
def test_the_rest_of_a_partial_apply_outlasts_the_agents_own_git(world, big, there, detour):
    write(there, {"one": "1\n", "two": "2\n"})
    world.forkmux("apply", "far", "--", "one")
    write(there, {"three": "3\n"})
    commit(big, there)
    for command in detour:
        changed_paths(world, "far")
        big.git(*command.split(), cwd=there)
    assert changed_paths(world, "far") == ["three", "two"]
    write(world.project, {"news": "n\n"})
    world.forkmux("sync", "far")
    assert (there / "two").exists()
