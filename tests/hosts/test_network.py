"""A host that is down, and a connection that is cut at each step of a command."""

import itertools
import signal
import subprocess
from pathlib import Path

import pytest

from rig import eventually
from rig.repositories import make_dirty, read, state, traces, trusted, write


def cuts(world, big, fewest):
    """Each step of a command in turn, until the command is over before its step has come."""
    for step in itertools.count(1):
        world.forkmux("host", "list")  # so that the steps are the command's, and not a login's
        eventually(lambda: not big.commands("host serve"))
        big.link.cut_at(step)
        yield step
        if big.link.was_whole:
            assert step > fewest
            return


def run_cut(world, big, *command):
    """Returns once the host has done whatever it had heard, with the link mended."""
    done = world.forkmux(*command, code=None)
    eventually(lambda: not big.commands("host serve"))
    big.link.mend()
    assert "Unexpected" not in done.err
    assert done.code == 0 or "big" in done.err
    return done


def named(account, name):
    return [row for row in account.conversations() if row["name"].startswith(name)]


@pytest.mark.parametrize("looks_first", [False, True], ids=["again at once", "after a list"])
def test_a_fork_that_is_cut_is_whole_or_absent_and_never_doubled(world, root, big, looks_first):
    outcomes = set()
    for step in cuts(world, big, fewest=8):
        write(world.project, {"dirty": f"step {step}\n"})
        before, task = traces(world), f"task {step};"
        command = "fork", root.id, "--host", "big", "--json", "--prompt", task
        first = run_cut(world, big, *command)
        made_there = named(big, "proj--")
        outcomes.add((first.code, len(made_there)))
        if looks_first:
            assert [r["id"] for r in named(world, "proj--")] == [r["id"] for r in made_there]
            assert made_there or traces(world) == before
        row = (world.forkmux(*command) if first.code else first).json
        assert [r["id"] for r in named(world, "proj--")] == [row["id"]]
        assert [r["id"] for r in named(big, "proj--")] == [row["id"]]
        world.forkmux("wait", row["id"])
        assert [r.texts("user") for r in big.model.requests if task in r.prompt] == [
            ["remember the plum", task]
        ]
        assert read(row["cwd"]) == read(world.project)
        world.forkmux("rm", row["id"], "--yes", "--purge")
        assert traces(world) == before
    assert outcomes == {(1, 0), (1, 1), (0, 1)}


def test_a_message_that_is_cut_arrives_once(world, far, big):
    outcomes = set()
    for step in cuts(world, big, fewest=4):
        text = f"message {step};"
        first = run_cut(world, big, "send", "far", text)
        big.forkmux("wait", "far")
        outcomes.add((first.code, any(text in r.prompt for r in big.model.requests)))
        if first.code:
            assert "It will arrive only once" in first.err
            world.forkmux("send", "far", f"another message in between {step}")
            world.forkmux("send", "far", text)
        world.forkmux("wait", "far")
        assert [r.prompt for r in big.model.requests].count(text) == 1
    assert outcomes == {(1, False), (1, True), (0, True)}


def test_an_apply_that_is_cut_changes_all_or_nothing(world, root, big):
    make_dirty(world)
    there = world.forkmux("fork", root.id, "--host=big", "--name=far", "--json").json["cwd"]
    codes = set()
    for step in cuts(world, big, fewest=4):
        work = {f"new-{step}": "new\n", "README.md": f"step {step}\n"}
        write(there, work)
        before = state(world, world.project)
        codes.add((first := run_cut(world, big, "apply", "far")).code)
        if first.code:
            assert state(world, world.project) == before
            world.forkmux("apply", "far")
        assert read(world.project) == before[0] | work
        assert world.forkmux("diff", "far").out == ""
    assert codes == {0, 1}


def test_a_deletion_that_is_cut_happens_on_both_sides_or_on_neither(world, far, big):
    write(far["cwd"], {"work": "unapplied\n"})
    outcomes = set()
    for _ in cuts(world, big, fewest=8):
        first = run_cut(world, big, "rm", "far", "--yes")
        outcomes.add((first.code, Path(far["cwd"]).exists()))
        if first.code:
            assert "+unapplied" in world.forkmux("diff", "far").out
            world.forkmux("rm", "far", "--yes")
        assert world.conversation("far") is None
        eventually(lambda: big.conversations() == [] and not Path(far["cwd"]).exists())
        world.forkmux("undo")
        assert "+unapplied" in world.forkmux("diff", "far").out
        world.forkmux("jump", "far")
        world.tmux("kill-session", "-t", "far@big")
    assert outcomes == {(1, True), (0, True), (0, False)}


def test_a_sync_that_is_cut_never_passes_the_parents_work_off_as_the_forks(world, far, big):
    write(far["cwd"], {"own": "the fork's\n"})
    for step in cuts(world, big, fewest=8):
        write(world.project, {f"news-{step}": "the parent's\n"})
        run_cut(world, big, "sync", "far")
        assert [f["path"] for f in world.forkmux("diff", "far", "--json").json["files"]] == ["own"]
        world.forkmux("sync", "far")
        world.forkmux("wait", "far")
        assert read(far["cwd"]) == read(world.project) | {"own": "the fork's\n"}


def test_a_move_that_is_cut_is_finished_by_running_it_again(world, root, big):
    trusted(world, 'setup = "touch ~/began; until test -e ~/go; do sleep 0.05; done"')
    command = "forkmux", "continue", "--host", "big", "--prompt", "go on"
    running = subprocess.Popen(command, cwd=world.project, env=world.env, stderr=subprocess.DEVNULL)
    eventually((big.home / "began").exists)
    big.link.cut()
    assert running.wait() == 1
    assert root.now()["status"] == "idle"
    (big.home / "go").touch()
    big.link.mend()
    assert "no second fork" in world.run(*command).err
    root.closes()
    assert [row["name"] for row in big.conversations()] == ["proj--big"]
    world.forkmux("wait", "proj")
    assert [request.prompt for request in big.model.requests] == ["go on"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_fork_goes_on_there_when_its_command_is_killed_here(world, root, big, number):
    trusted(world, 'setup = "touch ~/began; until test -e ~/go; do sleep 0.05; done"')
    command = "forkmux", "fork", root.id, "--host", "big", "--name", "far", "--prompt", "task"
    running = subprocess.Popen(command, cwd=world.project, env=world.env, stderr=subprocess.DEVNULL)
    eventually((big.home / "began").exists)
    running.send_signal(number)
    running.wait()
    assert "unknown, not confirmed" in world.forkmux("ls").out
    (big.home / "go").touch()
    eventually(lambda: world.conversation("far")["status"] == "idle")
    assert "no second fork" in world.run(*command).err
    assert len(big.conversations()) == 1


def test_a_request_that_comes_after_it_was_given_up_makes_no_fork(world, root, big):
    gate = big.script("forkmux", "")
    gate.write_text(LATE.format(python=big.run("which", "python").out.strip()))
    world.forkmux("host", "doctor")
    command = "forkmux", "fork", root.id, "--host", "big", "--name", "far"
    running = subprocess.Popen(command, cwd=world.project, env=world.env, stderr=subprocess.DEVNULL)
    eventually((big.home / "began").exists)
    running.kill()
    running.wait()
    assert "never made far" in world.forkmux("ls").err
    (big.home / "go").touch()
    eventually(lambda: not big.commands("host serve"))
    assert big.conversations() == []


LATE = """#!{python}
import pathlib
from forkmux.cli import main
from forkmux.hosting import forking
from forkmux.system.waiting import until

def late(*arguments, make=forking.make):
    (pathlib.Path.home() / "began").touch()
    until((pathlib.Path.home() / "go").exists, None)
    return make(*arguments)

forking.make = late
main.forkmux()
"""


@pytest.mark.parametrize("fault", ["is_down", "is_silent"])
def test_a_host_that_is_down_holds_up_no_list_and_no_other_host(
    world, root, far, big, hosts, fault
):
    hosts("other").add()
    world.forkmux("fork", root.id, "--host", "other", "--name", "well")
    write(far["cwd"], {"fetched": "x"})
    world.forkmux("diff", "far")
    config = world.home / ".config/forkmux/config.toml"
    config.write_text(config.read_text().replace("host_timeout = 60", "host_timeout = 2"))
    big.link.cut() if fault == "is_down" else setattr(big.link, fault, True)

    eventually(lambda: [r["status"] for r in world.conversations()] == ["idle", "unknown", "idle"])
    assert "unknown, seen " in world.forkmux("ls").out
    assert world.conversation("far")["last_seen"] >= far["last_seen"]
    for command in (["inbox"], ["status"], ["tree", "proj"], ["usage"], ["host", "list"]):
        world.forkmux(*command)
    looked = world.forkmux("diff", "far", "--stat")
    assert "fetched" in looked.out
    assert "This is the work of far as it was at" in looked.err
    big.link.mend()
    eventually(lambda: world.conversation("far")["status"] == "idle")


def test_wait_outlasts_a_lost_network(world, far, big):
    world.forkmux("send", "far", "HOLD")
    eventually(lambda: not big.commands("host serve"))
    shell = world.terminal("forkmux", "wait", "far")
    eventually(lambda: big.commands("host serve"))
    big.link.count_afresh()
    eventually(lambda: big.link.round_trips > 3)
    big.link.cut()
    shell.shows("Waiting for it")
    big.model.release()
    big.link.mend()
    assert shell.exit_code() == 0


def test_an_undo_while_it_is_down_reaches_it_later(world, far, big):
    world.forkmux("rm", "far", "--yes")
    big.link.cut()
    assert "when it is next reached" in world.forkmux("undo").err
    big.link.mend()
    world.forkmux("send", "far", "are you back?")
    assert big.request("are you back?").texts("user")[0] == "remember the plum"
