"""`new`: an agent with no parent conversation."""

import pytest

from rig import eventually
from rig.repositories import read, read_commit, state, write

NEW = "new", "--to", "practice", "--json"


def test_it_starts_from_the_files_as_they_are_and_knows_no_conversation(world, project, root):
    before = state(world, project)
    row = world.forkmux(*NEW, "--prompt", "Add rate limiting", inside=root).json
    assert (row["name"], row["parent"]) == ("add-rate-limiting", None)
    assert read(row["cwd"]) == {k: v for k, v in read(project).items() if k != "debug.log"}
    asked = world.request("Add rate limiting")
    assert "plum" not in asked.texts("user")
    assert "fork of" not in asked.prompt
    assert state(world, project) == before


def test_with_a_base_it_has_nothing_of_the_parents_even_during_a_merge(world, project):
    write(project, {".git/MERGE_HEAD": world.git("rev-parse", "HEAD")})
    row = world.forkmux(*NEW, "old", "--base", "main~1", cwd=project / "src").json
    assert read(row["cwd"]) == read_commit(world, "main~1")
    row = world.forkmux(*NEW, "sub", "--base", "main", cwd=project / "src").json
    assert row["cwd"] == f"{row['worktree']['path']}/src"
    assert world.forkmux("diff", "sub").out == ""
    inner = world.forkmux(*NEW, "inner", "--base", "main", cwd=row["cwd"]).json
    world.forkmux("rm", "sub", "--yes")
    assert world.forkmux("exec", inner["id"], "printenv", "FORKMUX_ORIGIN").out == f"{project}\n"


@pytest.mark.parametrize("way", ["cat task | {}", "{} <task", "{} --prompt-file task"])
def test_the_task_comes_from_a_file_or_stdin_outside_tmux(world, way):
    write(world.project, {"task": "\ufeff--fix $(this);\r\nand that\r\n"})
    opened = world.run("sh", "-c", way.format("forkmux new side --to practice"))
    assert "To see it, run: tmux attach -t side" in opened.out
    assert world.request("and that").prompt.endswith("\n\n--fix $(this);\nand that")


def test_what_makes_no_sense_without_a_parent_is_refused(world, everything):
    before = everything()
    for flags in (
        ["--at", "1"],
        ["--from", "x"],
        ["--context", "brief"],
        ["a", "--name", "b"],
        ["--base", "nowhere"],
        ["--base", "main", "--pr", "1"],
        ["--base", "main", "--no-worktree"],
        ["--mode", "edit", "--dangerously-skip-permissions"],
    ):
        world.forkmux(*NEW, *flags, code=2)
    assert "git init" in world.forkmux(*NEW, cwd=world.home, code=1).err
    assert everything() == before


def test_a_workspace_keeps_a_name_that_has_become_a_verb(world):
    world.script("tool", "exec sleep 600")
    world.forkmux("workspace", "add", "dev", "--alias", "clean", "--command", "tool")
    for name in ("dev", "clean"):
        assert "attach -t dev" in world.forkmux(name).out
    eventually(lambda: world.commands("sleep 600"))
    assert "nothing to clean" in world.forkmux("clean", "--dry-run").out
