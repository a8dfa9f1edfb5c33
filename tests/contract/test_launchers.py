"""Each agent, started by a script that does not exec it, and with its name not on PATH."""

import pytest

from forkmux.agents.scripted import rehearsal
from rig import Chat


@pytest.fixture
def real(world, agent):
    """The agent's program, which is then no longer on PATH."""
    if agent == "practice":
        pytest.skip("it is a module of ours")
    world.forkmux("setup", "--yes")
    (folder := world.home / "my agents").mkdir()
    return (world.bin / agent).rename(folder / agent)


def start(world, agent, program):
    return Chat(world, agent, world.open(program, *rehearsal(agent).arguments).id).ready()


def test_behind_a_script_it_is_the_caller_and_the_tie_and_is_started_again(world, agent, real):
    wrapper, log = world.home / "bin" / agent, world.home / "starts"
    wrapper.parent.mkdir()
    wrapper.write_text(f'#!/bin/bash -e\necho >>{log}\n"{real}" "$@" || true\nread key || true\n')
    wrapper.chmod(0o755)
    root = start(world, agent, wrapper)
    root.ask("remember the plum")
    assert [row["pane"] for row in world.conversations()] == [root.id]

    if agent == "kimi":
        world.fork("child", root, "--name", "kid", "which fruit?")
    else:
        root.enter(("!" if agent == "codex" else "/") + "child --name kid which fruit?")
    assert world.request_for("which fruit?").texts("user")[0] == "remember the plum"
    child = world.chat("kid")
    assert child.get("window_id") == root.get("window_id")
    world.forkmux("wait", "kid")

    starts = len(log.read_text())
    world.forkmux("stop", "proj")
    child.closes()
    assert root.exists()
    assert [row["status"] for row in world.conversations()] == ["closed", "closed"]
    world.forkmux("send", "proj", "are you back?")
    assert world.request("are you back?").texts("user")[0] == "remember the plum"
    assert len(log.read_text()) > starts > 1
