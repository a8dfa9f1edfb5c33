"""What a release stored opens, whole, after an upgrade."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from rig import eventually
from rig.repositories import make_dirty, read, state, write

QUESTIONS = [
    ("ls",),
    ("tree", "proj"),
    ("read", "quest"),
    ("diff", "side"),
    ("compare", "open-race", "--no-check"),
    ("send", "quest", "--pending"),
    ("search", "plum"),
    ("workspace", "list"),
    ("provider", "list"),
]


def holds(new, old):
    """Whether `new` is `old`, but for keys that were added."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def race(world, name):
    task = "--prompt", f"RUN: pwd >{name}.txt", "--check", "true"
    rows = world.forkmux(
        "race", "proj", "--to", "practice,practice", "--name", name, *task, "--json"
    )
    world.forkmux("wait", *(row["id"] for row in rows.json))
    world.forkmux("compare", name)
    return rows.json


def test_every_answer_is_the_same_after_the_upgrade(world, installation, old_root):
    world.fork("branch", old_root, "--name", "quest", "--text", "plum", "--ask", "why?")
    side = world.fork("fork", old_root, "--name", "side", "--lane", "docs/")
    write(side.row["cwd"], {"docs/new.md": "new\n", "stray.txt": "stray\n"})
    race(world, "open-race")
    world.forkmux("wait", "quest")
    world.forkmux("stop", "quest")
    world.forkmux("workspace", "add", "app", world.project, "--alias", "a")
    world.forkmux("provider", "add", "tool", "--argv", "sh", "--no-probe")
    with closing(sqlite3.connect(world.state / "forkmux.db")) as database, database:
        failed = "m1", world.conversation("quest")["id"], "lost words", 1, "failed", 1, 1, "Why."
        database.execute("INSERT INTO messages VALUES (?, ?, ?, ?, ?, ?, ?, ?)", failed)
    before = [world.forkmux(*question, "--json").json for question in QUESTIONS]
    assert all(before)

    installation.upgrade()
    for question, old in zip(QUESTIONS, before, strict=True):
        result = world.forkmux(*question, "--json")
        assert holds(result.json, old), (question, result, old)
    world.forkmux("send", "quest", "which fruit?")
    said = ["remember the plum", 'Re "plum": why?', "which fruit?"]
    assert world.request("which fruit?").texts("user") == said


def test_a_released_worktree_goes_on_through_sync_apply_and_rm(world, installation, old_root):
    make_dirty(world)
    folder = Path(world.fork("fork", old_root, "--name", "side").row["cwd"])
    write(world.project, {"first.txt": "parent\n"})
    world.forkmux("sync", "side")
    world.forkmux("wait", "side")
    world.forkmux("return", "side")
    write(folder, {"work.txt": "fork\n"})

    installation.upgrade()
    write(world.project, {"second.txt": "parent\n"})
    world.forkmux("sync", "side")
    world.forkmux("apply", "side")
    assert read(world.project) == read(folder) | {"debug.log": "ignored\n"}
    assert "includeif" not in world.git("config", "--local", "--list")
    assert {"first.txt", "second.txt", "work.txt"} < read(folder).keys()
    for checkout in (folder, world.project):
        assert ".md" not in world.git("ls-files", "--others", "--exclude-standard", cwd=checkout)
    world.forkmux("rm", "side", "--yes", "--purge")
    assert not folder.exists()
    assert "forkmux" not in world.git("config", "--local", "--list")
    assert world.git("for-each-ref", "--format=%(refname)") == "refs/heads/main\nrefs/stash\n"


def test_a_released_apply_rm_and_pick_can_each_be_undone(world, installation, old_root):
    make_dirty(world)
    write(world.project, {"windows.txt": "one\r\ntwo\r\n", ".gitattributes": "* text=auto\n"})
    folder = Path(world.fork("fork", old_root, "--name", "side").row["cwd"])
    winner, loser = race(world, "duel")
    write(folder, {"windows.txt": "one\nthree\n", "work.txt": "fork\n"})
    untouched = state(world, world.project)
    world.forkmux("apply", "side")
    write(folder, {"later.txt": "not applied\n"})
    applied, kept = state(world, world.project), state(world, folder)
    world.forkmux("rm", "side", "--yes")
    world.forkmux("pick", winner["name"], "--yes")
    eventually(lambda: old_root.now()["status"] == "idle")

    installation.upgrade()
    assert world.forkmux("undo", "--json").json["summary"] == f"the pick of {winner['name']}"
    assert state(world, world.project) == applied
    assert read(loser["cwd"])["duel.txt"] == f"{loser['cwd']}\n"
    assert world.forkmux("undo", "--json").json["summary"] == "the deletion of side"
    assert state(world, folder) == kept
    assert world.forkmux("read", "side", "--json").json["turns"][0]["prompt"] == "remember the plum"
    assert world.forkmux("undo", "--json").json["summary"] == "the apply of side"
    assert state(world, world.project) == untouched


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "opencode"])
def test_a_real_agents_deleted_fork_comes_back_with_its_history(world, installation, agent):
    world.install(agent)
    fresh = "--no-fork", "--to", agent, "--name", "quest", "--prompt", "remember the plum"
    world.forkmux("branch", *fresh, "--wait")
    world.forkmux("fork", "quest", "--name", "side", "--prompt", "and the pear", "--wait")
    world.forkmux("rm", "side", "--yes")

    installation.upgrade()
    world.forkmux("undo")
    world.forkmux("send", "side", "which fruits?")
    said = "\n".join(world.request("which fruits?").texts("user"))
    assert said.index("remember the plum") < said.index("and the pear")


def test_doctor_takes_out_the_include_that_claude_code_refuses(world, installation, old_root):
    folder = world.fork("fork", old_root, "--context", "brief").row["cwd"]
    installation.upgrade()
    assert "`includeIf`" in world.forkmux("doctor", code=None).out
    world.forkmux("doctor", "--fix", code=None)
    assert "includeif" not in world.git("config", "--local", "--list")
    assert world.git("status", "--porcelain", "--ignored", cwd=folder) == "!! HANDOFF.md\n"
