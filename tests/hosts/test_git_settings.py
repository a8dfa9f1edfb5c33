"""The two machines' git settings differ, and a fork's work stays the same."""

import os
from pathlib import Path

import pytest

from rig.repositories import changed_paths, read, write


@pytest.mark.extended
def test_the_git_settings_of_its_account_there_neither_hide_nor_change_its_work(world, root, big):
    write(big.home, {".config/git/ignore": "*.sql\n", ".config/git/attributes": "* text\n"})
    big.git("config", "--global", "core.autocrlf", "input")
    there = world.forkmux("fork", root.id, "--host=big", "--name=far", "--json").json["cwd"]
    write(there, {"migration.sql": "create\n", ".claude/settings.local.json": "{}"})
    Path(there, "run.bat").write_bytes(b"dir\r\n")
    assert changed_paths(world, "far") == ["migration.sql", "run.bat"]
    world.forkmux("apply", "far")
    assert (world.project / "run.bat").read_bytes() == b"dir\r\n"


@pytest.mark.extended
def test_a_sync_takes_back_no_mode_that_git_here_does_not_see(world, root, big):
    world.git("config", "core.fileMode", "false")
    there = world.forkmux("fork", root.id, "--host=big", "--name=far", "--json").json["cwd"]
    Path(there, "README.md").chmod(0o755)
    write(there, {"work": "w\n"})
    world.forkmux("apply", "far")
    write(world.project, {"later": "l\n"})
    world.forkmux("sync", "far")
    assert os.access(Path(there, "README.md"), os.X_OK)


@pytest.mark.extended
def test_what_only_the_users_own_rules_ignore_is_no_work_there_either(world, root, big):
    write(world.home, {".config/git/ignore": "*.swp\n"})
    write(world.project, {".git/info/exclude": "scratch/\n"})
    for name in ("first", "far"):
        there = world.forkmux("fork", root.id, "--host=big", "--name", name, "--json").json["cwd"]
    write(there, {"a.swp": "x", "scratch/b": "x", "work": "x"})
    assert changed_paths(world, "far") == ["work"]
    assert (big.copy_of_project() / ".git/info/exclude").read_text().count("*.swp") == 1


@pytest.mark.extended
def test_a_sync_goes_by_the_merge_drivers_of_this_machine(world, root, big):
    world.git("config", "merge.ours.driver", "true")
    write(world.project, {".gitattributes": "README.md merge=ours\n"})
    there = world.forkmux("fork", root.id, "--host=big", "--name=far", "--json").json["cwd"]
    write(there, {"README.md": "the fork's\n"})
    write(world.project, {"README.md": "the parent's\n", "news": "n\n"})
    world.forkmux("sync", "far")
    assert read(there) == read(world.project) | {"README.md": "the fork's\n"}
