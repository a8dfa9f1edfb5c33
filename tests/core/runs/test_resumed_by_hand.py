"""A root that the user resumes themselves is followed like its first process."""

import os
import signal

import pytest

from rig import eventually


def resume(world, app, row):
    """Returns once the lookout has seen it."""
    before = app.conversations.get(row["id"]).settings_seen
    root = world.start("practice", "--resume", row["agent_id"])
    eventually(lambda: app.conversations.get(row["id"]).settings_seen != before)
    return root


@pytest.mark.parametrize("history", ["crashed", "revived and stopped", "closed at the branching"])
@pytest.mark.extended
def test_leaving_it_again_tidies_and_saves_it(world, app, root, history):
    world.open()
    quest, row = world.fork("branch", root, "--name", "quest"), root.now()
    if history == "crashed":
        os.kill(root.pid, signal.SIGKILL)
        root.closes()
    else:
        world.forkmux("stop", "quest")
        world.forkmux("stop", "proj")
        if history == "revived and stopped":
            world.forkmux("jump", "proj")
        quest = world.chat(world.forkmux("jump", "quest", "--json").json)
        if history == "revived and stopped":
            world.forkmux("stop", "proj")
    again = resume(world, app, row)
    again.ask("remember the fig")
    assert quest.exists()
    again.enter("/quit")
    quest.closes()
    eventually(lambda: not world.commands("forkmux.runtime"))
    world.run("rm", "-r", world.home / ".practice")
    assert world.forkmux("read", "proj").out == "ECHO: remember the fig\n"


def test_it_is_restored_with_its_side_quests(world, app, root):
    world.fork("branch", root, "--name", "quest")
    row = root.now()
    world.forkmux("stop", "proj")
    resume(world, app, row)
    world.tmux("kill-server")
    eventually(lambda: not world.commands("forkmux"))
    world.forkmux("restore")
    assert [row["status"] for row in world.conversations()] == ["idle", "idle"]
