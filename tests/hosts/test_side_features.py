"""Notifications, the tools for agents and the smaller commands, with a fork on a host."""

import shutil

import pytest

from forkmux.core.conversations import resolve
from forkmux.core.hosts import reports
from rig import eventually
from rig.mcp_client import Client
from rig.stalling import stalled


@pytest.fixture
def heard(world, big):
    """The events that `notify_command` has been run for."""
    log, config = world.root / "heard", world.home / ".config/forkmux/config.toml"
    log.touch()
    command = f'echo "$FORKMUX_NAME $FORKMUX_EVENT" >> {log}'
    config.write_text(f"notify_command = '{command}'\n{config.read_text()}")
    return lambda: log.read_text().splitlines()


@pytest.mark.extended
def test_each_event_is_announced_once_whoever_looks(world, root, big, heard):
    dashboard = world.terminal("forkmux")
    world.forkmux(
        "fork", root.id, "--host", "big", "--name", "far", "--mode", "ask", "--prompt", "hi"
    )
    eventually(lambda: heard() == ["far finished"], heard)
    world.forkmux("send", "far", "RUN: true")
    eventually(lambda: heard() == ["far finished", "far waiting"], heard)
    assert "1 waiting (far)" in world.forkmux("status").out

    big.link.cut()
    dashboard.shows("unknown, seen")
    big.pane(big.conversation("far")["pane"]).keys("Enter")
    big.forkmux("wait", "far")
    big.link.mend()
    dashboard.shows("done")
    eventually(lambda: len(heard()) > 2, heard)
    assert "1 in inbox" in world.forkmux("status").out
    assert heard() == ["far finished", "far waiting", "far finished"]

    world.forkmux("next", "--inbox")
    viewer = world.pane(world.conversation("far")["pane"])
    viewer.shows("DONE:")
    world.forkmux("send", "far", "RUN: false")
    viewer.shows("Run it?")
    assert "far" in world.forkmux("next").out


@pytest.mark.extended
def test_a_silent_host_delays_no_news_of_another_fork(world, root, big, heard):
    world.forkmux("fork", root.id, "--name", "near")
    gate = big.home / "gate"
    held = f"RUN: until [ -e {gate} ]; do sleep 0.1; done"
    world.forkmux("fork", root.id, "--host", "big", "--name", "far", "--prompt", held)
    with stalled(world, big):
        world.forkmux("send", "near", "RUN: sleep 2")
        eventually(lambda: heard() == ["near finished"], heard)
    gate.touch()
    eventually(lambda: heard() == ["near finished", "far finished"], heard)


def test_a_report_that_was_overtaken_is_not_kept(app, far):
    fork = resolve(app, "far").conversation
    idle = reports.of(app, fork).report
    at_work = idle._replace(is_mid_turn=True, made=idle.made + 2)
    for report in (at_work, idle._replace(made=idle.made + 1)):
        reports.keep(app, "big", [report], at_work.made)
    assert reports.of(app, fork).report.is_mid_turn


@pytest.mark.extended
def test_the_smaller_commands_take_it_for_what_it_is(world, root, big, far, does):
    does("far", "echo quince > fruit.txt")
    assert "quince" in world.forkmux("digest", "far").out
    brief = world.forkmux("brief", "far").out
    assert "quince" in brief
    assert str(world.home) not in brief
    assert "The forks on big are not searched." in world.forkmux("search", "plum").err
    assert "is not tied" in world.forkmux("untie", "far").out

    world.forkmux("jump", "far")
    assert "far" not in world.forkmux("workspace", "list").err
    world.tmux("kill-server")
    big.forkmux("stop", "far")
    assert "far" not in world.forkmux("restore").out
    assert world.conversation("far")["status"] == "closed"
    assert "far" not in world.forkmux("doctor", code=None).out

    big.link.cut()
    world.forkmux("rename", "far", "away")
    (mirror,) = world.home.glob("**/.forkmux-forks/**/far-*")
    shutil.rmtree(mirror)
    assert "Its work is safe there" in world.forkmux("doctor", code=None).out


@pytest.mark.extended
def test_an_agents_tools_reach_it_within_their_guards(world, big):
    (world.project / ".forkmux.toml").write_text('[worktree]\ncheck = "cat made.txt"\n')
    world.forkmux("trust", "--yes")
    client = Client(world).under_practice("edit")
    fork = "fork", client.chat.id, "--host", "big", "--name"
    world.forkmux(*fork, "far")
    world.forkmux(*fork, "wide", "--mode", "bypass")
    rows = client.call("list")["conversations"]
    assert {row["name"] for row in rows if row["host"] == "big"} == {"far", "wide"}

    client.call("send", ref="far", text="RUN: echo made > made.txt")
    assert client.call("wait", refs=["far"])["finished"]
    assert "DONE" in client.call("read", ref="far")["answer"]
    assert "+made" in client.call("diff", ref="far")["patch"]
    assert "made" in client.call("check", ref="far")["output"]

    assert "may do more than you" in client.refused("send", ref="wide", text="hello")
    big.forkmux("stop", "far")
    assert "far is closed" in client.refused("send", ref="far", text="hello")
    assert "cannot be forked" in client.refused("fork", ref="far")
    assert "host" in client.refused("fork", host="big")
    assert "host" in client.refused("race", to=["practice", "practice"], prompt="x", host="big")
    assert [row["status"] for row in big.conversations() if row["name"] == "far"] == ["closed"]
    client.close()
