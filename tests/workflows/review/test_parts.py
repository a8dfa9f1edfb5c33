"""Applying some files or some hunks."""

import shutil
from functools import partial

import pytest

from forkmux.core import journal
from forkmux.model import ForkmuxError
from forkmux.workflows.review import apply, changesets, parts
from rig.repositories import Fork, commit, edit, git_state, landed_changes, read, state, write

APP = "src/app.py"


def apply_hunks(fork, path, *places, shown=None):
    shown = shown or changesets.of(fork.app, fork.conversation)
    (file,) = (file for file in shown.files if file.path == path)
    choose = partial(parts.tree_with, [parts.some_hunks(file, set(places))])
    return apply.apply(fork.app, fork.conversation, choose=choose)


def changed_lines(fork):
    lines = fork.work().patch().splitlines()
    return [line for line in lines if line[:1] in "+-" and line[:3] not in ("+++", "---")]


@pytest.fixture
def two_hunks(fork):
    edit(fork.path, APP, "line 2", "first")
    edit(fork.path, APP, "line 19", "second")
    return fork


def test_chosen_files_go_in_and_the_rest_stays_in_the_diff(world, project, fork):
    edit(fork.path, APP, "line 2", "changed")
    write(fork.path, {"docs/new.md": "new\n", "docs/[id].md": "id\n", "docs/i.md": "i\n"})
    write(fork.path, {"logo.png": b"\0", "staged.txt": None})
    (fork.path / "tests/test_app.py").rename(fork.path / "tests/test_moved.py")
    before, forks_files = state(world, project), read(fork.path)

    chosen = "docs/[id].md", "tests/test_app.py", "*.png", "staged.txt"
    applied = world.forkmux("apply", "side", "--json", "--", *chosen).json
    names = ["docs/[id].md", "logo.png", "staged.txt", "tests/test_moved.py"]
    assert [file["path"] for file in applied["files"]] == names
    assert fork.changed() == ["docs/i.md", "docs/new.md", APP]
    assert (read(fork.path), git_state(world, project)) == (forks_files, before[2])

    world.forkmux("undo")
    assert (state(world, project), len(fork.changed())) == (before, 7)
    world.forkmux("apply", "side", "--", "docs")
    world.forkmux("apply", "side")
    assert (read(project), fork.changed()) == (forks_files | {"debug.log": "ignored\n"}, [])


def test_a_path_is_read_from_the_callers_folder_and_else_from_the_top(world, project, two_hunks):
    for folder, path in [
        (project / "src", "app.py"),
        (project / "docs", "../src"),
        (project / "docs", APP),
        (two_hunks.path / "src", "."),
        (world.home, str(project / APP)),
    ]:
        write(two_hunks.path, {"other.txt": "left out\n"})
        shown = world.forkmux("diff", "side", "--", path, cwd=folder).out
        assert ("+second" in shown, "left out" in shown) == (True, False)


@pytest.mark.parametrize("wrong", ["README.md", "../elsewhere", "", "src/ap"])
def test_a_path_with_no_change_applies_nothing(world, project, two_hunks, wrong):
    before = state(world, project)
    assert "has no change in" in world.forkmux("apply", "side", "--", APP, wrong, code=2).err
    assert state(world, project) == before


@pytest.mark.parametrize("typed", [".", "README.md", "*.py"])
def test_a_path_that_has_a_meaning_in_a_subfolder_is_never_read_from_the_top(
    world, project, two_hunks, typed
):
    write(project, {"docs/README.md": "docs\n"})
    write(two_hunks.path, {"README.md": "changed\n"})
    before = state(world, project)
    refused = world.forkmux("apply", "side", "--", typed, cwd=project / "docs", code=2)
    assert ("has no change in" in refused.err, state(world, project)) == (True, before)


def test_a_file_that_replaces_a_folder_brings_its_deletions_and_the_reverse(world, app):
    write(world.project, {"a/x.txt": "x\n" * 9, "a/y.txt": "y\n", "b": "b\n"})
    commit(world, world.project)
    fork = Fork(app, world.project)
    shutil.rmtree(fork.path / "a")
    (fork.path / "b").unlink()
    write(fork.path, {"a": "now a file\n", "b/moved.txt": "x\n" * 9, "c.txt": "left out\n"})
    shown = world.forkmux("diff", "side", "--json", "--", "[a]").json
    applied = world.forkmux("apply", "side", "--json", "--", "[a]").json
    for told in (shown, applied):
        assert [file["path"] for file in told["files"]] == ["a", "a/y.txt", "b", "b/moved.txt"]
    assert fork.changed() == ["c.txt"]


def test_a_file_with_no_hunks_is_applied_whole(project, two_hunks):
    write(two_hunks.path, {"logo.png": b"\0"})
    apply_hunks(two_hunks, "logo.png", 0)
    assert (project / "logo.png").read_bytes() == b"\0"


def test_a_hunk_goes_in_beside_the_parents_edits_and_the_other_outlives_a_sync(project, two_hunks):
    edit(project, APP, "line 10", "the parent's")
    apply_hunks(two_hunks, APP, 1)
    assert [word in read(project)[APP] for word in ("first", "the parent's", "second")] == [0, 1, 1]
    assert changed_lines(two_hunks) == ["-line 2", "+first"]

    assert two_hunks.sync().conflicts == []
    assert changed_lines(two_hunks) == ["-line 2", "+first"]
    journal.undo(two_hunks.app)
    assert "second" not in read(project)[APP]
    assert changed_lines(two_hunks) == ["-line 2", "+first", "-line 19", "+second"]


def test_a_conflict_in_what_is_left_out_does_not_stop_the_rest(project, two_hunks):
    edit(project, APP, "line 2", "the parent's")
    with pytest.raises(ForkmuxError, match="conflicts"):
        apply_hunks(two_hunks, APP, 0)
    apply_hunks(two_hunks, APP, 1)
    assert "second" in read(project)[APP]


def test_a_hunk_that_has_changed_since_it_was_shown_is_not_applied(world, project, two_hunks):
    shown, before = changesets.of(two_hunks.app, two_hunks.conversation), state(world, project)
    edit(two_hunks.path, APP, "second", "never seen")
    with pytest.raises(ForkmuxError, match="changed since they were shown"):
        apply_hunks(two_hunks, APP, 1, shown=shown)
    assert state(world, project) == before


@pytest.mark.parametrize("attributes", ["", "*.txt text eol=crlf\n"])
def test_a_hunk_keeps_every_byte_of_a_dos_file_in_latin_1(world, app, attributes):
    old = b"".join(b"caf\xe9 %d\r\n" % number for number in range(20)) + b"end"
    write(world.project, {"dos.txt": old, ".gitattributes": attributes})
    commit(world, world.project)
    fork = Fork(app, world.project)
    write(fork.path, {"dos.txt": b"top\r\n" + old + b"\xff"})
    apply_hunks(fork, "dos.txt", 1)
    assert (world.project / "dos.txt").read_bytes() == old + b"\xff"


def test_land_has_all_the_work_and_clean_waits_for_it(world, project, two_hunks):
    apply_hunks(two_hunks, APP, 0)
    assert world.forkmux("clean", "--yes", "--json").json == []
    two_hunks.land()
    assert landed_changes(world) == {APP: read(two_hunks.path)[APP]}
