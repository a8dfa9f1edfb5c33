"""The work of a fork on a host comes back through git, with the guarantees of one here."""

import os
import shutil
from pathlib import Path

import pytest

from rig import eventually
from rig.repositories import (
    commit,
    edit,
    git_state,
    landed_changes,
    make_dirty,
    read,
    state,
    traces,
    trusted,
    write,
)


@pytest.fixture
def there(world, root, big):
    """The worktree of `far`, a fork of a project with every kind of uncommitted change."""
    make_dirty(world)
    options = "--host", "big", "--name", "far", "--mode", "bypass", "--json"
    return Path(world.forkmux("fork", root.id, *options).json["cwd"])


def changed(world, ref="far"):
    return [file["path"] for file in world.forkmux("diff", ref, "--json").json["files"]]


def test_apply_brings_every_kind_of_change_and_undo_takes_it_out(world, big, there):
    write(there, {"committed": "c\n", "docs/guide.md": None})
    commit(big, there)
    write(there, {"binary": b"\0\xff", "run.sh": "true\n", "a b/é": "x", "own.log": "ignored"})
    (there / "run.sh").chmod(0o755)
    (there / "link").symlink_to("run.sh")
    edit(there, "src/app.py", "line 2", "the fork's")
    edit(world.project, "src/app.py", "line 19", "the parent's")
    before = state(world, world.project)
    assert len(changed(world)) == 7

    world.forkmux("apply", "far")
    expected = {k: v for k, v in read(there).items() if k != "own.log"}
    expected["src/app.py"] = expected["src/app.py"].replace("line 19", "the parent's")
    assert read(world.project) == expected | {"debug.log": "ignored\n"}
    assert os.access(world.project / "run.sh", os.X_OK)
    assert git_state(world, world.project) == before[2]
    assert changed(world) == []

    big.link.cut()
    world.forkmux("undo")
    assert state(world, world.project) == before
    big.link.mend()
    assert len(changed(world)) == 7


def test_no_file_of_the_host_is_written_here_before_an_apply(world, there):
    write(there, {"from-there": "x"})
    assert changed(world) == ["from-there"]
    assert list(world.home.rglob("from-there")) == []


@pytest.mark.extended
def test_a_part_is_applied_and_the_rest_later(world, big, there):
    write(there, {"one": "1\n", "two": "2\n"})
    world.forkmux("apply", "far", "--", "one")
    assert changed(world) == ["two"]
    write(there, {"three": "3\n"})
    commit(big, there)
    write(world.project, {"one": "the parent has gone on\n"})
    world.forkmux("sync", "far")
    assert changed(world) == ["three", "two"]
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


def test_a_merge_that_the_agent_aborts_takes_nothing_from_the_parent(world, big, there):
    edit(there, "src/app.py", "line 5", "the fork's")
    edit(world.project, "src/app.py", "line 5", "the parent's")
    write(world.project, {"news": "new\n"})
    world.forkmux("sync", "far", code=3)
    world.forkmux("wait", "far")
    big.git("merge", "--abort", cwd=there)
    assert changed(world) == ["src/app.py"]


def test_files_wait_for_the_end_of_its_turn(world, big, there):
    write(there, {"half": "done"})
    world.forkmux("send", "far", "HOLD")
    for verb in ("apply", "sync", "land", "return"):
        assert "stayed busy" in world.forkmux(verb, "far", "--timeout", "0.5", code=124).err
    assert changed(world) == ["half"]
    assert not (world.project / "half").exists()
    big.model.release()
    world.forkmux("apply", "far")
    assert (world.project / "half").exists()


@pytest.mark.extended
def test_review_comments_reach_it_and_only_the_news_is_shown_after(world, big, there):
    write(there, {"one": "first\n", "two": "second\n"})
    world.forkmux("review", "far", "--comment", "one:1", "why $(this)?", "--send")
    prompt = big.request("why $(this)?").prompt
    assert "first" in prompt
    assert str(world.home) not in prompt
    write(there, {"one": "mended\n"})
    assert "-first\n+mended\n" in world.forkmux("diff", "far", "--since-review").out


@pytest.mark.extended
def test_return_tells_the_parent_what_it_concluded(world, there, does):
    does("far", "echo it was the cache; touch fix")
    world.forkmux("return", "far")
    assert "it was the cache" in world.request("has handed back").prompt
    report = (world.project / "RETURN.md").read_text()
    assert "It works on big." in report
    assert "the plum" not in report


def test_land_commits_only_its_own_work_here(world, there, does):
    does("far", "echo own > own")
    world.forkmux("land", "far")
    assert landed_changes(world, "far") == {"own": "own\n"}
    assert world.git("log", "-1", "--format=%an", "far") == "User\n"


def test_commit_hooks_run_on_its_files_only_if_the_user_agrees(world, there):
    hook = world.project / ".git/hooks/pre-commit"
    write(world.project, {hook: "#!/bin/sh\nsh ./lint\n"})
    hook.chmod(0o755)
    write(there, {"lint": "touch ~/ran\n"})
    assert "may run code from big" in world.forkmux("land", "far", code=3).err
    assert not (world.home / "ran").exists()
    world.forkmux("land", "far", "--yes")
    assert (world.home / "ran").exists()


def test_rm_removes_both_sides_and_undo_brings_both_back(world, root, big):
    write(world.project, {".gitignore": "*.log\n"})
    trusted(world, 'teardown = "touch ~/torn-down"')
    before = traces(world)
    there = Path(world.forkmux("fork", root.id, "--host=big", "--name=far", "--json").json["cwd"])
    write(there, {"work": "unapplied\n", "own.log": "ignored"})
    big.forkmux("child", "--from", "far", "--name", "made-there")
    asked = world.forkmux("rm", "far", code=3).out
    assert "unapplied work in 1 file: work" in asked
    assert "undo cannot bring back: own.log" in asked
    assert "go too: made-there" in asked

    world.forkmux("rm", "far", "--yes")
    assert (big.conversations(), there.exists()) == ([], False)
    assert ((big.home / "torn-down").exists(), (world.home / "torn-down").exists()) == (True, False)
    world.forkmux("undo")
    assert changed(world) == ["work"]
    assert list(world.home.rglob("work")) == []
    world.forkmux("send", "far", "back again")
    assert big.request("back again").texts("user") == ["remember the plum", "back again"]

    world.forkmux("rm", "far", "--yes", "--purge")
    assert traces(world) == before
    assert big.forkmux("undo", "--list", "--json").json == []
    assert big.holding("remember the plum") == []


@pytest.mark.extended
def test_clean_removes_it_once_its_work_is_applied(world, big, there):
    write(there, {"work": "done\n"})
    world.forkmux("stop", "far")
    assert "not applied" in world.forkmux("clean", "--yes").err
    world.forkmux("apply", "far")
    write(there, {"notes.log": "only here"})
    assert "ignored files of its own: notes.log" in world.forkmux("clean", "--yes").err
    (there / "notes.log").unlink()
    assert [one["reason"] for one in world.forkmux("clean", "--yes", "--json").json] == ["applied"]
    assert big.conversations() == []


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
    eventually(lambda: changed(world) == [])


@pytest.mark.parametrize("deleted", ["folder", "worktree", "branch"])
@pytest.mark.parametrize("is_part", [False, True])
@pytest.mark.extended
def test_its_mirror_here_is_made_again_if_it_is_deleted(world, big, there, deleted, is_part):
    write(there, {"one": "1\n", "rest": "r\n"})
    world.forkmux("apply", "far", *(["--", "one"] if is_part else []))
    write(there, {"two": "2\n"})
    shutil.rmtree(world.home / ".forkmux-forks")
    if deleted != "folder":
        world.git("worktree", "prune")
    if deleted == "branch":
        listed = world.git("branch", "--list", "--format=%(refname:short)", "fork/*")
        world.git("branch", "-D", *listed.split())
    assert changed(world) == (["rest", "two"] if is_part else ["two"])
    write(world.project, {"three": "3\n"})
    assert "amended" not in world.forkmux("sync", "far").err
    assert {"one", "rest", "two", "three"} <= read(there).keys()


def test_rm_names_its_unapplied_work_even_if_the_mirror_is_deleted(world, there):
    write(there, {"work": "w\n"})
    shutil.rmtree(world.home / ".forkmux-forks")
    asked = world.forkmux("rm", "far", "--purge", code=3)
    assert "unapplied work in 1 file: work" in asked.out + asked.err


def test_what_was_fetched_outlasts_the_mirror_while_the_host_is_down(world, big, there):
    write(there, {"work": "w\n"})
    world.forkmux("diff", "far")
    shutil.rmtree(world.home / ".forkmux-forks")
    world.git("worktree", "prune")
    world.git("gc", "--quiet", "--prune=now")
    big.link.cut()
    assert changed(world) == ["work"]


def test_what_was_fetched_can_be_applied_after_its_worktree_there_is_deleted(world, there):
    write(there, {"work": "w\n"})
    world.forkmux("diff", "far")
    world.forkmux("stop", "far")
    shutil.rmtree(there)
    assert "has been moved or deleted" in world.forkmux("apply", "far").err
    assert (world.project / "work").read_text() == "w\n"
    assert "far stays, as its folder on its host" in world.forkmux("clean", "--yes").err
    assert "What was last fetched" in world.forkmux("rm", "far", "--yes").err


@pytest.mark.extended
def test_clean_keeps_no_fork_for_an_ignored_file_that_is_as_it_was_given(world, root, hosts):
    hosts().add("--send-ignored", ".env.test")
    write(world.project, {".gitignore": ".env*\n", ".env.test": "sent\n"})
    trusted(world, 'setup = "echo made > .env.made"')
    for name in ("same", "edited"):
        there = world.forkmux("fork", root.id, "--host=big", "--name", name, "--json").json["cwd"]
        world.forkmux("stop", name)
    write(there, {".env.test": "its own\n"})
    assert "ignored files of its own: .env.test." in world.forkmux("clean", "--yes").err
    assert [row["name"] for row in world.conversations()] == ["proj", "edited"]


def test_a_hint_to_run_git_says_on_which_machine(world, big, there):
    big.git("switch", "--quiet", "-c", "feature", cwd=there)
    assert "Run git on big for that." in world.forkmux("apply", "far", code=3).err


def test_a_fork_whose_host_is_removed_is_said_to_stay_there(world, big, there):
    world.forkmux("host", "remove", "big", "--yes")
    assert "host add big DESTINATION" in world.forkmux("send", "far", "hello", code=None).err
    assert "the fork stays there" in world.forkmux("rm", "far", "--yes").err
    assert [row["name"] for row in big.conversations()] == ["far"]


@pytest.mark.extended
def test_the_git_settings_of_its_account_there_neither_hide_nor_change_its_work(world, root, big):
    write(big.home, {".config/git/ignore": "*.sql\n", ".config/git/attributes": "* text\n"})
    big.git("config", "--global", "core.autocrlf", "input")
    there = world.forkmux("fork", root.id, "--host=big", "--name=far", "--json").json["cwd"]
    write(there, {"migration.sql": "create\n", ".claude/settings.local.json": "{}"})
    Path(there, "run.bat").write_bytes(b"dir\r\n")
    assert changed(world) == ["migration.sql", "run.bat"]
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
    assert changed(world) == ["work"]
    assert (big.copy_of_project() / ".git/info/exclude").read_text().count("*.swp") == 1


@pytest.mark.extended
def test_an_applied_line_is_not_blamed_on_the_user_and_a_rewind_gives_it_back(world, big):
    world.set_up()
    parent = world.start()
    parent.ask("hello")
    eventually(lambda: world.forkmux("log", parent.id, "--json").json[0]["checkpoint"])
    there = world.forkmux("fork", parent.id, "--host=big", "--name=far", "--json").json["cwd"]
    write(there, {"work": "a line from there\n"})
    world.forkmux("apply", "far")
    assert world.forkmux("blame", "work:1", "--json").json["origin"] == "host"
    world.forkmux("rewind", parent.id, "--at", "1", "--yes")
    assert not (world.project / "work").exists()
    assert changed(world) == ["work"]


def test_a_branch_that_its_agent_has_taken_there_is_never_moved_under_it(world, root, big, there):
    assert "'main' is already" in big.run("git", "switch", "main", cwd=there, code=128).err
    world.git("switch", "--quiet", "-c", "other")
    world.forkmux("fork", root.id, "--host", "big")
    big.git("switch", "--quiet", "main", cwd=there)
    taken = big.git("rev-parse", "HEAD", cwd=there)
    world.git("switch", "--quiet", "main")
    commit(world, world.project)
    world.forkmux("fork", root.id, "--host", "big")
    assert big.git("rev-parse", "HEAD", cwd=there) == taken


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
        changed(world)
        big.git(*command.split(), cwd=there)
    assert changed(world) == ["three", "two"]
    write(world.project, {"news": "n\n"})
    world.forkmux("sync", "far")
    assert (there / "two").exists()


@pytest.mark.extended
def test_a_sync_goes_by_the_merge_drivers_of_this_machine(world, root, big):
    world.git("config", "merge.ours.driver", "true")
    write(world.project, {".gitattributes": "README.md merge=ours\n"})
    there = world.forkmux("fork", root.id, "--host=big", "--name=far", "--json").json["cwd"]
    write(there, {"README.md": "the fork's\n"})
    write(world.project, {"README.md": "the parent's\n", "news": "n\n"})
    world.forkmux("sync", "far")
    assert read(there) == read(world.project) | {"README.md": "the fork's\n"}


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
