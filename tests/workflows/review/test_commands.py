"""The verbs, with the practice agent on both sides."""

import re
import subprocess
from pathlib import Path

import pytest

from rig.repositories import edit, read, state, write

APP = "src/app.py"


@pytest.fixture
def parent(world, project):
    chat = world.start()
    chat.ask("remember the walrus")
    return chat


@pytest.fixture
def side(world, parent):
    chat = world.fork("fork", parent, "--name", "side", "--lane", "src/").ready()
    chat.path = Path(chat.row["worktree"]["path"])
    return chat


def test_a_fork_is_named_placed_and_told_where_it_works(world, parent):
    first, second = (world.fork("fork", parent, "--lane", "src/").ready() for _ in range(2))
    assert (first.name, second.name) == ("proj--practice", "proj--practice-2")
    assert len({chat.get("session_name") for chat in (parent, first, second)}) == 3
    request, worktree = first.ask("RUN: pwd"), first.row["worktree"]
    assert request.texts("tool") == [f"{worktree['path']}\n"]
    assert "remember the walrus" in request.texts("user")
    for fact in worktree["path"], worktree["branch"], "lane is: src/":
        assert fact in request.texts("system")[0]


def test_with_no_repository_both_agents_are_warned(world):
    write(world.home, {"plain/a": ""})
    parent = world.start(cwd=world.home / "plain")
    parent.ask("hello")
    fork = world.fork("fork", parent, "--prompt", "look around")
    assert (fork.row["worktree"], fork.row["cwd"]) == (None, str(world.home / "plain"))
    assert "not a git repository" in world.request("look around").texts("system")[0]
    assert fork.name in world.request("not a git repository").prompt
    assert "has no worktree" in world.forkmux("apply", fork.name, code=1).err


def test_diff_is_a_patch_a_table_json_or_the_users_pager(world, project, side):
    edit(side.path, APP, "line 2", "\x1b]0;title\x07")
    write(side.path, {"logo.bin": b"\0\xff"})
    edit(project, APP, "line 19", "the parent's")
    patch = world.forkmux("diff", "side")
    assert "the parent's" not in patch.out
    assert "Outside its lane: logo.bin" in patch.err
    world.run("git", "apply", "--check", stdin=patch.out)
    assert world.forkmux("diff", "side", "--stat").out.splitlines() == [
        "  added     binary  logo.bin",
        f"  modified   +1 -1  {APP}",
        "2 files, +1 -1",
        "Outside its lane: logo.bin",
    ]
    facts = world.forkmux("diff", "side", "--json").json
    assert ([file["path"] for file in facts["files"]], facts["strays"]) == (
        ["logo.bin", APP],
        ["logo.bin"],
    )
    world.git("config", "core.pager", "sed s/^/paged:/")
    world.terminal("forkmux", "diff", "side").shows(re.compile("paged:.*-line 2"))


def test_files_do_not_change_under_a_busy_agent(world, project, parent, side):
    write(project, {"news": "1\n"})
    write(side.path, {"mine": "1\n"})
    side.say("think HOLD")
    assert "side stayed busy" in world.forkmux("sync", "side", "--timeout", "0", code=124).err
    waiting = world.terminal("forkmux", "sync", "side")
    waiting.shows("side is busy")
    assert "news" not in read(side.path)
    world.model.release()
    assert str(side.path / "SYNC.md") in world.request("SYNC.md").prompt
    assert "news" in read(side.path)

    side.becomes("idle")
    parent.say("ponder HOLD")
    assert "proj stayed busy" in world.forkmux("apply", "side", "--timeout", "0", code=124).err
    assert "mine" not in read(project)


def test_an_agent_can_sync_itself_from_a_tool_call(project, side):
    write(project, {"news": "1\n"})
    assert "SYNC.md" in side.ask("RUN: forkmux sync").texts("tool")[-1]
    assert "news" in read(side.path)


def test_a_conflict_exits_3_and_the_fork_is_asked_to_resolve_it(world, project, side):
    edit(side.path, APP, "line 5", "the fork's")
    edit(project, APP, "line 5", "the parent's")
    before = state(world, project)
    assert "forkmux sync side" in world.forkmux("apply", "side", code=3).err
    assert world.forkmux("return", "side", "--json").json["work"]["conflicts"] == [APP]
    assert world.forkmux("sync", "side", "--json", code=3).json["conflicts"] == [APP]
    assert "Resolve the conflicts" in world.request("SYNC.md").prompt
    assert state(world, project) == before
    side.becomes("idle").ask(f"RUN: sed -i.log '/^[<=>]/d' {APP}")
    assert "up to date" in world.forkmux("sync", "side").out
    assert "Applied side" in world.forkmux("apply", "side").out
    assert "the fork's\nthe parent's\n" in read(project)[APP]


def test_return_revives_the_parent_and_merges_nothing(world, project, parent, side):
    side.ask("RUN: echo 1 > src/a; git add src; git commit -qm 'Add a'; echo 2 > b; echo finished")
    write(project, {"news": "1\n"})
    world.forkmux("sync", "side")
    world.forkmux("stop", "proj")
    before = state(world, project)
    world.forkmux("return", "side")
    told = world.request("RETURN.md")
    assert "remember the walrus" in told.texts("user")
    assert "> DONE: finished" in told.prompt
    assert state(world, project) == before
    report = (project / "RETURN.md").read_text()
    for fact in (
        "> DONE: finished",
        " Add a\n",
        "2 files, +2 -0",
        "lane\n\n```\nb\n",
        "apply cleanly",
    ):
        assert fact in report
    assert "walrus" not in report

    write(side.path, {"src/leftover": "1\n"})
    again = world.forkmux("return", "side", "--json").json
    assert (Path(again["note"]).name, again["work"]["uncommitted"]) == (
        "RETURN.md",
        ["src/leftover"],
    )
    assert "src/leftover" in (project / "RETURN.md").read_text()


def test_a_fork_with_no_worktree_returns_its_conclusions_alone(world, project, parent):
    quest = world.fork("branch", parent, "--name", "quest").ready()
    assert "concluded nothing" in world.forkmux("return", "quest", code=1).err
    quest.ask("first question")
    quest.ask("second question")
    assert world.forkmux("return", "quest", "--json").json["work"] is None
    assert "> ECHO: second question" in world.request("RETURN.md").prompt
    assert "> ECHO: first question" in (project / "RETURN.md").read_text()
    assert "no parent" in world.forkmux("return", "proj", code=1).err


def test_imported_history_is_not_taken_for_a_conclusion(world, parent):
    world.configure("[providers.other]\nargv = 'practice'\nfamily = 'practice'")
    fork = world.fork("fork", parent, "--to", "other", "--context", "history")
    assert world.forkmux("return", fork.name, "--json").json["conclusion"] == ""


def test_rm_tells_what_is_there_and_undo_restores_it(world, side):
    write(side.path, {"untracked": "1\n"})
    before = state(world, side.path)
    write(side.path, {"ignored.log": "1\n"})
    side.say("think HOLD")
    question = world.forkmux("rm", "side", code=3).out
    for fact in "busy", "unapplied work in 1 file: untracked", "ignored.log":
        assert fact in question
    world.forkmux("rm", "side", "--yes")
    assert not side.path.exists()
    world.forkmux("undo")
    assert state(world, side.path) == before
    assert world.conversation("side")["worktree"] == side.row["worktree"]


def test_rm_deletes_no_folder_that_is_not_ours(world, project):
    own = world.home / "own-worktree"
    world.git("worktree", "add", own)
    for folder in project, own:
        parent = world.start(cwd=folder)
        parent.ask("hello")
        before = state(world, folder)
        world.fork("branch", parent)
        world.forkmux("rm", parent.id, "--yes")
        assert state(world, folder) == before


def test_commands_that_race_on_one_fork_take_turns(world, project, side):
    write(project, {"news": "1\n"})
    write(side.path, {"mine": "1\n"})
    options = {"env": world.env, "cwd": project, "stdout": subprocess.PIPE, "text": True}
    verbs = "apply", "sync", "apply", "sync"
    running = [subprocess.Popen(["forkmux", verb, "side"], **options) for verb in verbs]
    printed = "".join(process.communicate()[0] for process in running)
    assert [process.returncode for process in running] == [0] * 4
    assert (printed.count("Applied side"), printed.count("Merged the parent's")) == (1, 1)
    assert read(side.path).keys() == read(project).keys() - {"debug.log"}


def test_with_no_name_a_conversation_stands_for_its_children_in_the_folder(world, parent, side):
    world.fork("child", parent, "--name", "kid")
    world.fork("child", side, "--name", "sides-kid")
    write(side.path, {"mine": "1\n"})

    assert len(world.forkmux("tree", "--json").json) == 4
    assert "mine" in world.forkmux("diff", "--stat", cwd=side.path).out
    assert "Name one of its forks: side." in world.forkmux("apply", code=1).err
    assert "Several conversations" in world.forkmux("read", code=1).err
    world.start()
    assert "Several conversations" in world.forkmux("tree", code=1).err
