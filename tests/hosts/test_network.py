"""A host that is down, and a command that loses its network or its life."""

import signal
import subprocess
import time

import pytest

import forkmux
from forkmux.core.conversations import resolve
from forkmux.core.hosts import reports
from forkmux.model.attention import Attention, Reason
from rig import eventually
from rig.repositories import trusted, write


@pytest.mark.extended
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
@pytest.mark.extended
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


@pytest.mark.extended
def test_a_request_that_comes_after_it_was_given_up_makes_no_fork(world, root, big):
    big.change_forkmux("""
        from pathlib import Path
        from forkmux.hosting import forking
        from forkmux.system.waiting import until

        def late(*arguments, make=forking.make):
            (Path.home() / "began").touch()
            until((Path.home() / "go").exists, None)
            return make(*arguments)

        forking.make = late
    """)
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


@pytest.mark.parametrize("fault", ["is_down", "is_silent"])
@pytest.mark.extended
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


@pytest.mark.extended
def test_a_process_that_goes_on_is_never_given_old_work_unwarned(world, far, big, app):
    def look():
        """As a tool call does, or a program that uses the API."""
        app.lines.clear()
        files = forkmux.diff("far", call=app.call._replace()).files
        return [file.path for file in files], sum("as it was at" in line for line in app.lines)

    write(far["cwd"], {"new": "x"})
    big.link.cut()
    assert (look(), look()) == (([], 1), ([], 1))
    big.link.mend()
    world.forkmux("send", "far", "hello")
    assert look() == (["new"], 0)


def test_addressing_a_fork_fails_while_its_host_is_down_and_names_the_host(world, far, big):
    big.link.cut()
    for command in (["send", "far", "hello"], ["read", "far"], ["wait", "far"]):
        assert "big" in world.forkmux(*command, code=1).err


@pytest.mark.extended
def test_a_command_over_many_forks_waits_once_for_a_host_that_is_down(world, root, big):
    trusted(world, 'check = "true"')
    entrants = "--to", "practice,practice,practice", "--host", "big,big,local"
    task = "--prompt", "RUN: touch made", "--name", "try"
    names = [row["name"] for row in world.forkmux("race", root.id, *entrants, *task, "--json").json]
    for name in names:
        world.forkmux("wait", name)
    world.forkmux("diff", names[0])
    for name in names[:2]:
        world.forkmux("stop", name)
    big.link.cut()

    def asking_once(*command):
        log = world.home / ".local/state/forkmux/forkmux.log"
        before = log.read_text().count("host asked")
        done = world.forkmux(*command)
        assert log.read_text().count("host asked") == before + 1
        return done

    rows = asking_once("compare", "try", "--json").json
    assert [row["status"] for row in rows] == ["unknown", "unknown", "idle"]
    assert [len(row["files"]) for row in rows] == [1, 0, 1]
    assert [row["check"] is not None for row in rows] == [False, False, True]
    assert world.forkmux("compare", "try").out.count("what was last fetched") == 2
    assert asking_once("clean", "--yes").err.count("Nothing was deleted") == 2
    assert "--keep" in world.forkmux("pick", names[2], "--yes", code=1).err


@pytest.mark.extended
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


@pytest.mark.extended
def test_an_undo_while_it_is_down_reaches_it_later(world, far, big):
    world.forkmux("rm", "far", "--yes")
    big.link.cut()
    assert "when it is next reached" in world.forkmux("undo").err
    big.link.mend()
    world.forkmux("send", "far", "are you back?")
    assert big.request("are you back?").texts("user")[0] == "remember the plum"


@pytest.mark.extended
def test_a_fork_outlives_a_restart_of_its_host(world, root, big, far, does):
    does("far", "touch before")
    big.link.cut()
    big.cut_the_power(sparing="sshd")
    big.link.mend()
    eventually(lambda: world.conversation("far")["status"] == "closed")
    does("far", "touch after")
    assert big.request("touch after").texts("user")[:2] == [
        "remember the plum",
        "RUN: touch before",
    ]
    world.forkmux("apply", "far")
    assert {"before", "after"} <= {path.name for path in world.project.iterdir()}


@pytest.mark.parametrize("ahead", [3600, -3600])
@pytest.mark.extended
def test_a_hosts_times_are_given_by_this_machines_clock(app, far, ahead):
    fork, now = resolve(app, "far").conversation, time.time()
    theirs = now + ahead
    news = Attention(Reason.LIMITED, theirs - 60, "")._replace(resets=theirs + 600)
    report = reports.of(app, fork).report._replace(attention=news, made=now)
    reports.keep(app, "big", [report], theirs)
    shown = reports.of(app, fork).report.attention
    assert (shown.since - now, shown.resets - now) == pytest.approx((-60, 600), abs=30)
