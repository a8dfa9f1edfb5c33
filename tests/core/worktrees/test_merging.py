import pytest

from forkmux.core import journal
from forkmux.core.worktrees import changes
from forkmux.model.errors import ForkmuxError, NeedsUser
from forkmux.present.work import sync_warnings, work_warnings
from forkmux.workflows.review import standing
from rig.repositories import Fork, commit, edit, git_state, read, state, write

APP = "src/app.py"


def clash(fork, project):
    edit(fork.path, APP, "line 5", "the fork's")
    edit(project, APP, "line 5", "the parent's")


def test_sync_merges_commits_and_uncommitted_work_and_says_what_came(world, app, project):
    fork = Fork(app, project, lane=("src/",))
    edit(fork.path, APP, "line 2", "the fork's")
    write(fork.path, {"stray.txt": "x\n"})
    world.git("commit", "-qm", "Commit what was staged")
    edit(project, APP, "line 19", "the parent's")
    assert standing.behind(app, fork.conversation) == (1, 1)
    parent, tip = state(world, project), world.git("rev-parse", fork.branch).strip()
    synced = fork.sync()
    assert state(world, project) == parent
    assert {"the fork's", "the parent's"} <= set(read(fork.path)[APP].split("\n"))
    assert (synced.both, synced.strays, synced.conflicts) == ([APP], ["stray.txt"], [])
    assert synced.note == fork.path / "SYNC.md"
    for fact in "Commit what was staged", f"both sides touched\n\n```\n{APP}", "stray.txt":
        assert fact in synced.note.read_text()
    world.git("merge-base", "--is-ancestor", tip, fork.branch)  # merged, not rebased
    assert world.git("status", "--porcelain", cwd=fork.path) == ""
    assert fork.changed() == [APP, "stray.txt"]
    assert not standing.behind(app, fork.conversation)


def test_sync_with_nothing_new_does_nothing(world, fork):
    write(fork.path, {"mine": "1\n"})
    before = state(world, fork.path), world.git("for-each-ref")
    assert fork.sync().note is None
    assert (state(world, fork.path), world.git("for-each-ref")) == before
    fork.apply()
    assert fork.sync().note is None


def test_apply_leaves_head_and_index_and_later_brings_only_what_is_new(world, app, project, fork):
    edit(fork.path, APP, "line 2", "the fork's")
    write(fork.path, {"docs": None, "new/untracked.txt": "changed\n"})
    write(fork.path, {"docs": "now a file\n"})
    commit(world, fork.path)
    write(fork.path, {"picture.bin": b"\0\1"})
    edit(project, APP, "line 19", "the parent's")
    before = state(world, project)
    assert fork.apply() == ["docs", "docs/guide.md", "new/untracked.txt", "picture.bin", APP]
    assert git_state(world, project) == before[2]
    assert {"the fork's", "the parent's"} <= set(read(project)[APP].split("\n"))
    assert fork.changed() == fork.apply() == []
    edit(project, APP, "the fork's", "the parent's correction")
    write(fork.path, {"later": "1\n"})
    assert fork.apply() == ["later"]
    assert "the parent's correction" in read(project)[APP]
    journal.undo(app)
    with pytest.raises(NeedsUser, match="edited since"):
        journal.undo(app)
    edit(project, APP, "the parent's correction", "the fork's")
    journal.undo(app)
    assert state(world, project) == before
    assert len(fork.changed()) == 6


def test_undo_after_a_sync_gives_the_fork_back_its_work_and_no_more(app, project, fork):
    write(fork.path, {"mine": "1\n"})
    fork.apply()
    edit(project, APP, "line 5", "first draft")
    fork.sync()
    journal.undo(app)
    edit(project, APP, "first draft", "second draft")
    assert "mine" not in read(project)
    assert fork.changed() == ["mine"]
    assert fork.sync().conflicts == []
    assert fork.apply() == ["mine"]


def test_a_conflict_stops_apply_and_is_resolved_by_editing_after_a_sync(world, project, fork):
    clash(fork, project)
    write(fork.path, {"harmless": "1\n"})
    before = state(world, project), state(world, fork.path)
    with pytest.raises(NeedsUser) as refusal:
        fork.apply()
    assert (refusal.value.detail, "forkmux sync side" in refusal.value.hint) == (APP, True)
    assert (state(world, project), state(world, fork.path)) == before

    assert fork.sync().conflicts == [APP]
    assert world.git("status", "--porcelain", cwd=fork.path) == f"UU {APP}\n"
    write(fork.path, {APP: read(project)[APP].replace("the parent's", "both")})
    assert fork.apply() == ["harmless", APP]
    assert "both\n" in read(project)[APP]
    assert world.git("status", "--porcelain", cwd=fork.path) == ""


@pytest.mark.parametrize(
    "then", ["true", "sed -i.log '$ d;/^>>>/d' src/app.py", "git commit -qam x"]
)
def test_conflict_markers_are_never_carried_along(world, app, project, fork, then):
    clash(fork, project)
    fork.sync()
    world.run("sh", "-c", then, cwd=fork.path)
    for verb in fork.apply, fork.sync:
        with pytest.raises(NeedsUser, match="not resolved"):
            verb()
    assert changes.conflicts(app, fork.work()) == [APP]
    assert "<<<" not in read(project)[APP]


def test_a_file_that_only_looks_like_a_conflict_is_applied(project, fork):
    write(fork.path, {"fixture.txt": "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> topic\n"})
    assert fork.apply() == ["fixture.txt"]


def test_a_conflict_with_no_markers_stays_open_until_its_file_is_touched(app, project):
    write(project, {"logo.bin": b"\0old"})
    fork = Fork(app, project)
    write(fork.path, {"logo.bin": b"\0fork", "docs/guide.md": None})
    write(project, {"logo.bin": b"\0parent", "docs/guide.md": "rewritten\n"})
    assert fork.sync().conflicts == ["docs/guide.md", "logo.bin"]
    write(fork.path, {"docs/guide.md": None})
    with pytest.raises(NeedsUser) as refusal:
        fork.apply()
    assert refusal.value.detail == "logo.bin"
    (fork.path / "logo.bin").touch()
    assert fork.apply() == ["docs/guide.md", "logo.bin"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_file_against_a_folder_is_a_conflict_that_keeps_both(project, fork, order):
    one, other = [fork.path, project][::order]
    write(one, {"thing": "file\n"})
    write(other, {"thing/inner": "folder\n"})
    with pytest.raises(NeedsUser, match="conflicts"):
        fork.apply()
    assert fork.sync().conflicts
    assert {"file\n", "folder\n"} <= set(read(fork.path).values())


def test_an_aborted_sync_does_not_make_apply_revert_the_parent(world, project, fork):
    clash(fork, project)
    write(project, {"parents-news": "1\n"})
    fork.sync()
    world.git("merge", "--abort", cwd=fork.path)
    edit(fork.path, APP, "the fork's", "line 5")
    write(fork.path, {"mine": "1\n"})
    assert fork.changed() == fork.apply() == ["mine"]
    assert "parents-news" in read(project)


@pytest.mark.parametrize(
    ("incoming", "ignored"),
    [("out.log", "out.log"), ("out.log/a", "out.log"), ("cache", "cache/deep/a.log")],
)
@pytest.mark.parametrize("verb", ["apply", "sync"])
def test_an_ignored_file_is_never_overwritten(world, project, fork, verb, incoming, ignored):
    sender, receiver = (fork.path, project) if verb == "apply" else (project, fork.path)
    write(sender, {incoming: "incoming\n", "other": "1\n"})
    world.git("add", "--force", incoming, cwd=sender)
    write(receiver, {ignored: "precious\n"})
    before = state(world, receiver)
    with pytest.raises(NeedsUser, match="would be overwritten") as refusal:
        getattr(fork, verb)()
    assert refusal.value.detail == ignored
    assert state(world, receiver) == before


def test_a_file_that_git_is_told_not_to_watch_is_never_overwritten(world, project, fork):
    world.git("update-index", "--skip-worktree", APP)
    clash(fork, project)
    with pytest.raises(NeedsUser, match="would be overwritten"):
        fork.apply()


def test_an_applied_file_that_the_parent_ignores_is_not_lost_by_the_next_sync(
    world, app, project, fork
):
    write(fork.path, {"sample.log": "wanted\n"})
    world.git("add", "--force", "sample.log", cwd=fork.path)
    fork.apply()
    write(project, {"news": "1\n"})
    assert [file.path for file in fork.sync().files] == ["news"]
    journal.undo(app)
    assert "sample.log" not in read(project)


def test_sync_says_when_it_takes_away_what_the_parent_stashed(world, project, fork):
    write(fork.path, {"mine": "applied\n"})
    fork.apply()
    world.git("stash", "--include-untracked")
    synced = fork.sync()
    assert synced.withdrawn == ["README.md", "gone.txt", "mine", "new/untracked.txt", "staged.txt"]
    assert "stashed or discarded" in sync_warnings(synced)[0]
    assert f"git show {synced.before[:12]}:PATH" in synced.note.read_text()
    assert world.git("show", f"{synced.before}:mine") == "applied\n"


def test_a_new_file_does_not_conflict_with_a_move_of_its_neighbours(world, project, fork):
    world.git("mv", "src", "lib")
    write(fork.path, {"src/new.py": "1\n"})
    edit(fork.path, APP, "line 2", "the fork's")
    assert fork.apply() == ["lib/app.py", "src/new.py"]


def test_diff_leaves_out_what_the_fork_merged_from_the_parent_by_itself(world, project, fork):
    edit(project, "docs/guide.md", "line 3", "the parent's")
    world.git("commit", "-qm", "Docs", "docs")
    world.git("merge", "--no-edit", "main", cwd=fork.path)
    world.git("mv", APP, "src/main.py", cwd=fork.path)
    assert fork.work().files == [("src/main.py", "renamed", 0, 0, APP)]


def test_the_branch_can_be_squashed_in_after_a_commit_and_a_sync(world, project, fork):
    write(fork.path, {"mine": "1\n"})
    commit(world, project)
    fork.sync()
    world.git("merge", "--squash", fork.branch)
    assert world.git("status", "--porcelain") == "A  mine\n"


def test_nothing_is_committed_on_a_branch_that_is_not_ours(world, project, fork):
    world.git("switch", "-c", "feature", cwd=fork.path)
    write(fork.path, {"mine": "1\n"})
    assert fork.changed() == ["mine"]
    with pytest.raises(NeedsUser, match="is on feature") as refusal:
        fork.apply()
    world.run("sh", "-c", refusal.value.hint.split("`")[1])
    assert fork.apply() == ["mine"]


def test_a_parent_in_the_middle_of_something_is_neither_synced_nor_changed(world, project, fork):
    world.git("bisect", "start")
    for verb in fork.apply, fork.sync:
        with pytest.raises(ForkmuxError, match="under way"):
            verb()


def test_a_sparse_parent_does_not_lose_what_it_has_not_checked_out(world, app):
    write(world.project, {"in/a": "a\n", "out/b": "b\n"})
    commit(world, world.project)
    world.git("sparse-checkout", "init", "--cone")
    world.git("sparse-checkout", "set", "in")
    fork = Fork(app, world.project)
    write(fork.path, {"in/a": "changed\n", "fresh/c": "c\n"})
    assert fork.apply() == ["fresh/c", "in/a"]
    write(world.project, {"in/d": "d\n"})
    assert [file.path for file in fork.sync().files] == ["in/d"]
    assert sorted(read(world.project)) == ["README.md", "fresh/c", "in/a", "in/d"]
    assert world.git("show", f"{fork.branch}:out/b") == "b\n"


def test_a_conflict_between_links_is_open_until_it_is_dealt_with(world, app, project):
    (project / "link").symlink_to("new")
    fork = Fork(app, project)
    for folder, target in (project, "docs"), (fork.path, "src"):
        (folder / "link").unlink()
        (folder / "link").symlink_to(target)
    assert fork.sync().conflicts == ["link"]
    with pytest.raises(NeedsUser, match="not resolved"):
        fork.apply()
    world.run("touch", "-h", fork.path / "link")
    assert fork.apply() == ["link"]


def test_what_a_filter_strips_is_never_overwritten(world, app, project):
    world.git("config", "filter.strip.clean", "sed /^OUTPUT/d")
    write(project, {".gitattributes": f"{APP} filter=strip\n"})
    fork = Fork(app, project)
    edit(fork.path, APP, "line 2", "the fork's")
    edit(project, APP, "line 19", "the parent's")
    moves = (fork.path, fork.sync), (project, fork.apply), (project, lambda: journal.undo(app))
    for folder, move in moves:
        edit(folder, APP, "line 9", "line 9\nOUTPUT of hours")
        with pytest.raises(NeedsUser, match="filter strips"):
            move()
        edit(folder, APP, "line 9\nOUTPUT of hours", "line 9")
        move()


def test_undo_brings_back_line_endings_and_a_private_file_stays_private(world, app, project):
    write(project, {".gitattributes": "* text=auto\n", "a.txt": "one\n"})
    commit(world, project)
    write(project, {"a.txt": "one\r\n", "run.bat": "one\r\n", "key": "1\n"})
    (project / "key").chmod(0o600)
    before, fork = read(project), Fork(app, project)
    write(fork.path, {"a.txt": "two\n", "run.bat": None, "key": "2\n"})
    assert fork.apply() == ["a.txt", "key", "run.bat"]
    assert (project / "key").stat().st_mode & 0o777 == 0o600
    journal.undo(app)
    assert read(project) == before
    assert (project / "key").stat().st_mode & 0o777 == 0o600
    assert list(world.state.glob("originals/*")) == []


def test_a_rewritten_history_is_pointed_out_and_an_aborted_sync_is_not(world, project, fork):
    clash(fork, project)
    fork.sync()
    world.git("merge", "--abort", cwd=fork.path)
    world.git("commit", "--amend", "-m", "Not shared yet", cwd=fork.path)
    assert work_warnings(fork.work()) == []
    world.git("reset", "--soft", "main", cwd=fork.path)
    assert "amended, rebased or reset" in work_warnings(fork.work())[0]


def test_a_switch_of_branch_withdraws_nothing(world, app):
    world.git("switch", "-c", "feature")
    write(world.project, {"feature.txt": "1\n"})
    commit(world, world.project)
    fork = Fork(app, world.project)
    world.git("switch", "main")
    write(world.project, {"other.txt": "1\n"})
    commit(world, world.project)
    assert fork.sync().withdrawn == []


def test_an_apply_that_cannot_be_undone_can_be_skipped(world, app, project, fork):
    other = Fork(app, project, "other")
    other.remove()
    write(fork.path, {"new.txt": "the fork's\n"})
    fork.apply()
    write(project, {"new.txt": "edited since\n"})
    assert "`forkmux undo --skip` makes it final" in world.forkmux("undo", code=3).err
    world.forkmux("undo", "--skip", code=3)
    world.forkmux("undo", "--skip", "--yes")
    assert "lost for good" in world.forkmux("undo", "--skip", code=3).err
    world.forkmux("undo")
    assert (other.path.exists(), read(project)["new.txt"]) == (True, "edited since\n")
