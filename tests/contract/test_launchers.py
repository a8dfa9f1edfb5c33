"""Each agent, started by a script that does not exec it, and with its name not on PATH."""

import pytest

from forkmux.testing.scripted import scripted_setup
from rig import Chat


@pytest.fixture
def real(world, agent):
    """The agent's program, which is then no longer on PATH."""
    if agent == "practice":
        pytest.skip("it is a module of ours")
    world.set_up()
    (folder := world.home / "my agents").mkdir()
    return (world.bin / agent).rename(folder / agent)


def start(world, agent, program):
    return Chat(world, agent, world.open(program, *scripted_setup(agent).arguments).id).ready()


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


def test_a_sandbox_that_sets_the_mode_holds_its_forks(world, agent, real):
    bypass = {"claude": "--dangerously-skip-permissions", "codex": "--yolo", "gemini": "-y"}
    bypass |= {"pi": "--tools bash", "copilot": "--yolo"}
    world.script("jail", 'JAILED=yes exec "$@"')
    wrapper = world.script(agent, f'jail "{real}" {bypass.get(agent, "--auto")} "$@"\nexit')
    root = Chat(world, agent, world.open(wrapper, *scripted_setup(agent).arguments).id).becomes(
        "idle"
    )
    root.ask("remember the plum")
    world.fork("child", root, "--name", "kid", "RUN: printenv JAILED >seen")
    world.forkmux("wait", "kid")
    assert (world.project / "seen").read_text() == "yes\n"
    # A Pi with all its tools does not count as being in bypass mode.
    narrow = "--mode=read-only" if agent == "pi" else "--no-dangerously-skip-permissions"
    assert "could lose a sandbox" in world.forkmux("child", "--from", root.id, narrow, code=3).err


def test_a_wrapper_that_adds_a_flag_is_used_with_nothing_said(world, agent, real):
    flag = {"claude": "--model opus", "codex": "--search", "gemini": "-m gemini-2.5-pro"}
    flag |= {"opencode": "--agent build", "kimi": "--skills-dir /tmp", "pi": "--no-skills"}
    flag |= {"copilot": "--no-ask-user"}
    world.script(agent, f'echo >>~/starts\nWRAPPED=yes exec "{real}" {flag[agent]} "$@"')
    root = start(world, agent, agent)
    root.ask("remember the plum")
    (world.home / "starts").unlink()
    assert world.forkmux("child", "--from", root.id, "which fruit?").err == ""
    assert world.request_for("which fruit?").texts("user")[0] == "remember the plum"
    assert (world.home / "starts").exists()


@pytest.mark.parametrize("agent", ["opencode"], indirect=True)
def test_rules_that_a_wrapper_exports_do_not_undo_a_narrowing(world, agent, real):
    rules = """export OPENCODE_PERMISSION='{"bash":"allow"}'"""
    root = start(world, agent, world.script(agent, f'{rules}\n"{real}" "$@"\nexit'))
    root.ask("remember the plum")
    world.start("claude", "--allowedTools=Bash").ask(
        f"RUN: forkmux branch --from {root.id} --name side"
    )
    world.forkmux("send", "side", "RUN: touch unasked")
    world.chat("side").becomes("waiting")
