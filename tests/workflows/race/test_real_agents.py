import pytest

from rig.repositories import git_state, make_dirty, read, state

AGENTS = "claude", "codex", "gemini"


@pytest.mark.extended
def test_three_real_agents_race_and_the_one_that_passes_is_picked(world):
    make_dirty(world)
    world.install(*AGENTS)
    parent = world.start("claude", "--permission-mode", "bypassPermissions")
    parent.ask("remember the walrus")
    # Each runs the same tool call, and so writes the name of its own folder.
    task = "RUN: pwd > src/answer.txt"
    flags = "--name", "r", "--prompt", task, "--check", "grep r--codex src/answer.txt"
    rows = world.forkmux("race", parent.id, "--to", ",".join(AGENTS), *flags, "--json").json
    world.forkmux("wait", *(row["name"] for row in rows))
    rows = world.forkmux("compare", "r", "--json").json
    assert [(row["agent"], row["check"]["passed"], row["added"]) for row in rows] == [
        *(("claude", False, 1), ("codex", True, 1), ("gemini", False, 1))
    ]
    assert all(row["conclusion"].startswith("DONE") and row["tokens"] for row in rows)

    before = state(world, world.project), [read(row["cwd"]) for row in rows]
    world.forkmux("pick", "r--codex", "--yes")
    assert read(world.project) == before[0][0] | {"src/answer.txt": f"{rows[1]['cwd']}\n"}
    assert git_state(world, world.project) == before[0][2]
    assert world.request("was picked").agent == "claude"
    assert [row["name"] for row in world.conversations()] == ["proj", "r--codex"]

    world.forkmux("undo")
    assert (state(world, world.project), [read(row["cwd"]) for row in rows]) == before
    assert world.forkmux("read", "r--gemini").out.startswith("DONE")
