import re
from pathlib import Path

import pytest

from rig.repositories import edit, git_state, read, traces

APP = "src/app.py"


@pytest.mark.parametrize(("source", "target"), [("claude", "codex"), ("codex", "claude")])
@pytest.mark.extended
def test_the_round_trip_with_both_sides_dirty(world, project, source, target):
    world.install(target)
    parent = world.start(source)
    parent.ask("remember the walrus")
    flags = "--to", target, "--lane", "src/", "--dangerously-skip-permissions"
    fork = world.fork("fork", parent, *flags)
    name, folder = f"proj--{target}", Path(fork.row["cwd"])
    kickoff = world.request("HANDOFF.md")
    assert (kickoff.agent, fork.name) == (target, name)
    assert fork.row["worktree"]["branch"] in kickoff.prompt
    assert "walrus" in (folder / "HANDOFF.md").read_text()

    def have_it_run(command):
        world.forkmux("send", name, f"RUN: {command}")
        world.forkmux("wait", name)

    have_it_run(f"sed -i.log 's/^line 5$/by the fork/' {APP}")
    edit(project, APP, "line 5", "by the parent")
    world.forkmux("sync", name, code=3)
    assert world.request("SYNC.md").agent == target
    have_it_run(f"sed -i.log '/^[<=>]/d' {APP}; echo new > src/new.py; echo resolved-it")

    edit(project, APP, "line 19", "later still")
    before = git_state(world, project)
    world.forkmux("return", name)
    told = world.request("RETURN.md")
    assert (told.agent, "resolved-it" in told.prompt) == (source, True)
    assert "by the fork" not in read(project)[APP]

    (commands,) = re.findall(r"(?s)```sh\n(.*?)```", (project / "RETURN.md").read_text())
    assert "+by the fork" in world.run("sh", "-ec", commands).out
    assert re.search(r"(?s)by the fork\nby the parent\n.*later still", read(project)[APP])
    assert read(project)["src/new.py"] == "new\n"
    assert git_state(world, project) == before
    assert not re.search("HANDOFF|SYNC|RETURN", world.git("status", "--porcelain"))
    assert (traces(world)["worktrees"], world.conversation(name)) == (1, None)
