"""The work of a fork on a host comes back through git, with the guarantees of one here."""

import os

import pytest

from rig import eventually
from rig.repositories import (
    changed_paths,
    commit,
    edit,
    git_state,
    landed_changes,
    read,
    state,
    write,
)


def test_apply_brings_every_kind_of_change_and_undo_takes_it_out(world, big, there):
    write(there, {"committed": "c\n", "docs/guide.md": None})
    commit(big, there)
    write(there, {"binary": b"\0\xff", "run.sh": "true\n", "a b/é": "x", "own.log": "ignored"})
    (there / "run.sh").chmod(0o755)
    (there / "link").symlink_to("run.sh")
    edit(there, "src/app.py", "line 2", "the fork's")
    edit(world.project, "src/app.py", "line 19", "the parent's")
    before = state(world, world.project)
    assert len(changed_paths(world, "far")) == 7

    world.forkmux("apply", "far")
    expected = {k: v for k, v in read(there).items() if k != "own.log"}
    expected["src/app.py"] = expected["src/app.py"].replace("line 19", "the parent's")
    assert read(world.project) == expected | {"debug.log": "ignored\n"}
    assert os.access(world.project / "run.sh", os.X_OK)
    assert git_state(world, world.project) == before[2]
    assert changed_paths(world, "far") == []

    big.link.cut()
    world.forkmux("undo")
    assert state(world, world.project) == before
    big.link.mend()
    assert len(changed_paths(world, "far")) == 7


def test_no_file_of_the_host_is_written_here_before_an_apply(world, there):
    write(there, {"from-there": "x"})
    assert changed_paths(world, "far") == ["from-there"]
    assert list(world.home.rglob("from-there")) == []


@pytest.mark.extended
def test_files_wait_for_the_end_of_its_turn(world, big, there):
    write(there, {"half": "done"})
    world.forkmux("send", "far", "HOLD")
    for verb in ("apply", "sync", "land", "return"):
        assert "stayed busy" in world.forkmux(verb, "far", "--timeout", "0.5", code=124).err
    assert changed_paths(world, "far") == ["half"]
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


@pytest.mark.extended
def test_a_hint_to_run_git_says_on_which_machine(world, big, there):
    big.git("switch", "--quiet", "-c", "feature", cwd=there)
    assert "Run git on big for that." in world.forkmux("apply", "far", code=3).err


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
    assert changed_paths(world, "far") == ["work"]


@pytest.mark.extended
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
