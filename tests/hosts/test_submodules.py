"""Submodules of a fork on a host."""

from pathlib import Path

import pytest

from rig import eventually
from rig.repositories import changed_paths, commit, read, write


@pytest.mark.extended
def test_submodules_travel_both_ways_with_no_remote_in_common(world, root, big):
    library, inner = world.repository("library"), world.repository("inner")
    add = "-c", "protocol.file.allow=always", "submodule", "--quiet"
    world.git(*add, "add", inner, "deep", cwd=library)
    commit(world, library)
    world.git(*add, "add", library, "vendor/lib")
    world.git(*add, "update", "--init", "--recursive")
    commit(world, world.project)
    own = world.project / "vendor/lib"
    write(own, {"README.md": "an uncommitted edit\n"})
    there = Path(world.forkmux("fork", root.id, "--host=big", "--name=far", "--json").json["cwd"])
    assert read(there) == read(world.project)
    assert (there / "vendor/lib/deep/README.md").exists()

    write(there, {"vendor/lib/new": "from there\n"})
    assert world.forkmux("diff", "far", "--json").json["left_out"] == ["vendor/lib"]
    big.git("add", "new", cwd=there / "vendor/lib")
    big.git("commit", "--quiet", "-m", "New", cwd=there / "vendor/lib")
    world.forkmux("apply", "far")
    assert (own / "new").read_text() == "from there\n"
    assert (own / "README.md").read_text() == "an uncommitted edit\n"

    write(own, {"later": "from here\n"})
    commit(world, own)
    world.forkmux("sync", "far")
    assert (there / "vendor/lib/later").read_text() == "from here\n"
    eventually(lambda: changed_paths(world, "far") == [])


@pytest.mark.extended
def test_a_submodule_that_was_added_there_is_applied_once_it_is_here_too(world, big, there):
    add = "-c", "protocol.file.allow=always", "submodule", "--quiet", "add"
    library = big.repository("library")
    big.git(*add, library, "lib", cwd=there)
    write(there, {"work": "x"})
    assert "has added a submodule on big" in world.forkmux("apply", "far", code=3).err
    world.git(*add, library, "lib")
    world.forkmux("apply", "far")
    assert (world.project / "work").exists()
