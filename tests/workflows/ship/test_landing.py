"""`land` on this machine: what goes into the commit, and what never does."""

import pytest

from forkmux.core import journal
from forkmux.model import ForkmuxError, NeedsUser
from rig.repositories import (
    Fork,
    commit,
    edit,
    landed_changes,
    read,
    read_commit,
    state,
    traces,
    write,
)

APP = "src/app.py"


def history(world, branch="side"):
    return world.git("log", "--format=%an %s", f"main..{branch}").splitlines()


def test_the_branch_has_only_the_forks_work_and_no_checkout_changes(world, project, fork):
    write(fork.path, {"limit.py": "committed\n"})
    commit(world, fork.path)
    write(project, {"news.txt": "uncommitted, and synced\n"})
    fork.sync()
    write(fork.path, {"docs/guide.md": None, "odd name\t☃.bin": b"\0\1", "own.log": "ignored\n"})
    before = state(world, project), state(world, fork.path)
    landed = fork.land(message="Add a limit")
    assert (landed.branch, landed.onto, landed.pushed, landed.url) == ("side", "main", False, None)
    assert landed.commit == world.git("rev-parse", "side").strip()
    assert landed_changes(world) == {
        "limit.py": "committed\n",
        "docs/guide.md": None,
        "odd name\t☃.bin": "\0\1",
    }
    assert history(world) == ["User Add a limit"]
    assert "forkmux" not in world.git("log", "--format=%ae %ce", "side")
    assert (state(world, project), state(world, fork.path)) == before
    assert traces(world)["worktrees"] == 2
    assert any("uncommitted changes to README.md" in line for line in fork.app.lines)


def test_the_parents_uncommitted_lines_in_the_same_file_stay_behind(world, app, project):
    edit(project, APP, "line 2", "the parent's")
    fork = Fork(app, project)
    edit(fork.path, APP, "line 15", "the fork's")
    fork.land()
    assert "the fork's" in landed_changes(world)[APP]
    assert "the parent's" not in landed_changes(world)[APP]


@pytest.mark.parametrize(
    "change",
    [
        {"new/untracked.txt": "edited\n"},
        {"README.md": "unstaged\nand more\n"},
        {"new/untracked.txt": None, "new/renamed.txt": "new\n"},
    ],
)
def test_work_that_needs_uncommitted_changes_waits_until_they_are_committed(
    world, project, fork, change
):
    write(fork.path, change)
    before = traces(world)
    with pytest.raises(NeedsUser, match="depends on its parent's uncommitted") as raised:
        fork.land()
    assert raised.value.detail in change
    assert traces(world) == before
    commit(world, project)
    fork.land()
    assert landed_changes(world) == change


def test_a_union_merge_does_not_carry_the_parents_lines_along(world, app):
    write(world.project, {".gitattributes": "NEWS merge=union\n", "NEWS": "old\n"})
    commit(world, world.project)
    write(world.project, {"NEWS": "old\nprivate\n"})
    fork = Fork(app, world.project)
    write(fork.path, {"NEWS": "old\nprivate\nthe fork's\n"})
    with pytest.raises(NeedsUser, match="uncommitted"):
        fork.land()


def test_a_conflict_names_the_way_out_and_that_way_works(world, project, fork):
    edit(fork.path, APP, "line 5", "the fork's")
    edit(project, APP, "line 5", "the user's")
    commit(world, project)
    refused = world.forkmux("land", "side", code=3).err
    assert f"conflicts with main. Nothing was landed.\n{APP}" in refused.replace("\n  ", "\n")
    assert "`forkmux sync side`" in refused
    assert fork.sync().conflicts == [APP]
    assert "not resolved" in world.forkmux("land", "side", code=3).err
    write(fork.path, {APP: "both\n"})
    fork.land()
    assert landed_changes(world) == {APP: "both\n"}
    assert len(history(world)) == 1


def test_applied_work_lands_too_but_not_after_it_was_withdrawn(world, project, fork):
    write(fork.path, {"kept": "1\n", "discarded": "1\n"})
    fork.apply()
    write(project, {"discarded": None})
    fork.sync()
    write(fork.path, {"kept": "2\n", "later": "1\n"})
    fork.land()
    assert landed_changes(world) == {"kept": "2\n", "later": "1\n"}


@pytest.mark.parametrize("synced", [False, True])
def test_applied_work_that_the_user_has_committed_is_not_landed_twice(world, project, fork, synced):
    write(fork.path, {"committed": "1\n", "removed": "1\n", "pending": "1\n"})
    edit(fork.path, APP, "line 5", "first")
    fork.apply()
    edit(project, APP, "line 18", "the user's own, in the same file")
    world.git("add", "committed", "removed", APP)
    world.git("commit", "-qm", "Some of it", "committed", "removed", APP)
    if synced:
        fork.sync()
    write(fork.path, {"committed": "2\n", "removed": None})
    edit(fork.path, APP, "first", "second")
    fork.land()
    expected = read(project)[APP].replace("first", "second")
    assert landed_changes(world) == {
        "committed": "2\n",
        "removed": None,
        "pending": "1\n",
        APP: expected,
    }


def test_the_users_uncommitted_edits_to_applied_work_stay_behind(world, project, fork):
    write(fork.path, {"made": "the fork's\n"})
    fork.apply()
    write(project, {"made": "the fork's\nthe user's\n"})
    fork.sync()
    write(fork.path, {"later": "1\n"})
    fork.land()
    assert landed_changes(world) == {"made": "the fork's\n", "later": "1\n"}


def test_an_apply_that_was_undone_makes_no_difference(world, app, fork):
    write(fork.path, {"made": "1\n"})
    fork.apply()
    fork.sync()
    journal.undo(app)
    fork.land()
    assert landed_changes(world) == {"made": "1\n"}


def test_a_fork_of_a_fork_lands_on_the_users_branch(world, app, fork):
    write(fork.path, {"first": "1\n"})
    second = Fork(app, fork.path, "second")
    write(second.path, {"second": "1\n"})
    assert second.land().onto == "main"
    assert landed_changes(world, "second") == {"second": "1\n"}
    with pytest.raises(ForkmuxError, match="snapshots"):
        second.land(branch="other", onto=second.branch)


def test_onto_another_branch_leaves_the_commits_of_the_parents_behind(world, app, project):
    world.git("switch", "-qc", "feature")
    commit(world, project)
    fork = Fork(app, project)
    write(fork.path, {"made": "1\n"})
    assert fork.land(onto="main", branch="fix/one").onto == "main"
    assert landed_changes(world, "fix/one") == {"made": "1\n"}
    assert len(history(world, "fix/one")) == 1
    assert fork.land(branch="two").onto == "feature"
    assert landed_changes(world, "two", "feature") == {"made": "1\n"}


def test_each_later_land_adds_one_commit_with_only_what_is_new(world, project, fork):
    write(fork.path, {"made": "1\n", "dropped": "1\n"})
    first = fork.land(message="First")
    assert fork.land() == first._replace(files=(), added=0, deleted=0)
    write(project, {"news": "1\n"})
    commit(world, project)
    fork.sync()
    fork.apply()
    write(fork.path, {"made": "2\n", "dropped": None})
    world.git("gc", "--quiet", "--prune=now")
    second = fork.land(message="Second")
    assert world.git("rev-parse", f"{second.commit}^@").split() == [first.commit]
    assert landed_changes(world, since=first.commit) == {"made": "2\n", "dropped": None}


def test_a_conflict_with_main_that_the_fork_has_resolved_brings_main_in(world, project, fork):
    edit(fork.path, APP, "line 5", "the fork's")
    first = fork.land().commit
    edit(project, APP, "line 5", "the user's")
    commit(world, project)
    fork.sync()
    write(fork.path, {APP: "both\n"})
    fork.land()
    assert world.git("rev-parse", "side^@").split() == [
        first,
        world.git("rev-parse", "main").strip(),
    ]
    assert landed_changes(world) == {APP: "both\n"}


@pytest.mark.parametrize(
    "merge", ["git merge -q side", "git merge --squash side; git commit -qm S"]
)
@pytest.mark.parametrize("synced", [False, True])
def test_work_after_a_merge_gets_a_new_branch(world, app, merge, synced):
    fork = Fork(app, world.project)
    write(fork.path, {"made": "1\n", "other": "1\n"})
    fork.land()
    world.run("sh", "-c", merge)
    if synced:
        fork.sync()
    with pytest.raises(ForkmuxError, match="no work that main lacks"):
        fork.land()
    write(fork.path, {"made": "2\n"})
    assert fork.land().branch == "side-2"
    assert landed_changes(world, "side-2") == {"made": "2\n"}
    assert len(history(world, "side-2")) == 1


def test_a_deleted_branch_gets_all_the_work_again(world, fork):
    write(fork.path, {"made": "1\n"})
    fork.land()
    world.git("branch", "-D", "side")
    write(fork.path, {"more": "1\n"})
    fork.land()
    assert landed_changes(world) == {"made": "1\n", "more": "1\n"}


def test_no_branch_of_the_users_is_taken_over_or_moved_under_a_checkout(world, project, fork):
    assert "no work" in world.forkmux("land", "side", code=1).err
    write(fork.path, {"made": "1\n"})
    world.git("branch", "side")
    before = traces(world)
    for flags, code, words in (
        (["--branch", "side"], 1, "There is a branch side already"),
        (["--branch", "Side/x"], 1, "There is a branch side already"),
        (["--branch", "main"], 3, "is checked out"),
        (["--branch", "a..b"], 2, "does not accept"),
        (["--branch", "--force"], 2, "does not accept"),
        (["--onto", "--all"], 2, "is not a branch"),
        (["-m", " "], 2, "empty"),
        (["--draft"], 2, "Add --pr"),
        (["--push"], 1, "no remote"),
    ):
        assert words in world.forkmux("land", "side", *flags, code=code).err
    assert traces(world) == before
    assert fork.land().branch == "side-2"
    assert fork.land(branch="side", onto="side").branch == "side"
    assert landed_changes(world) == {"made": "1\n"}


def test_a_fork_from_a_base_lands_there_and_follows_it(world, app, project):
    world.git("switch", "-qc", "feature")
    write(project, {"feature.txt": "1\n"})
    world.run("sh", "-c", "git add feature.txt; git commit -qm Feature feature.txt")
    fork = Fork(app, project, base="main")
    assert read(fork.path) == read_commit(world, "main")
    write(fork.path, {"made": "1\n"})
    other = world.home / "other"
    world.git("worktree", "add", "-q", other, "main")
    write(other, {"news": "1\n"})
    commit(world, other)
    assert [change.path for change in fork.sync().files] == ["news"]
    assert fork.changed() == ["made"]
    assert fork.apply() == ["made"]
    assert fork.land().onto == "main"
    assert landed_changes(world) == {"made": "1\n"}


def test_a_branch_that_has_lost_the_work_gets_all_of_it_again(world, fork):
    write(fork.path, {"made": "1\n"})
    fork.land()
    world.git("branch", "--force", "side", "main")
    write(fork.path, {"more": "1\n"})
    fork.land()
    assert landed_changes(world) == {"made": "1\n", "more": "1\n"}


def test_a_branch_that_is_being_rebased_is_not_moved(world, app):
    fork = Fork(app, world.project)
    write(fork.path, {"made": "1\n"})
    fork.land()
    world.git("rebase", "--exec", "false", "main", "side", code=1)
    write(fork.path, {"made": "2\n"})
    assert "rebase of the branch side" in world.forkmux("land", "side", code=3).err


def test_work_on_commits_that_the_parent_has_left_is_not_called_uncommitted(world, app):
    world.git("switch", "-qc", "feature")
    write(world.project, {"feature": "1\n"})
    commit(world, world.project)
    fork = Fork(app, world.project)
    write(fork.path, {"feature": "2\n"})
    world.git("switch", "-q", "main")
    assert "Land it with --onto feature" in world.forkmux("land", "side", code=3).err
    fork.land(onto="feature")
