import os
import signal
import time

import pytest

from forkmux.testing.outages import Cause
from rig import eventually
from rig.inbox import awaited, listed
from rig.limits import hit_limit, log_out_practice, practice_waits_out_limits, turned_away
from rig.repositories import read

COUNTED = "RUN: echo ran >> count.txt"
NOTIFY = 'notify_command = "echo $FORKMUX_EVENT $FORKMUX_MESSAGE >> ~/events"'
KILLS_WHOEVER_ANNOUNCES_A_WAIT = """
case "$*" in *"usage limit until"*) kill -9 $PPID; touch ~/killed;; esac
exec $real "$@"
"""


def watchers(world):
    lines = ((p, " ".join(p.info["cmdline"])) for p in world.processes())
    return [process for process, line in lines if line.endswith("lookout limits")]


def told(world, text):
    """Wait for an announcement, and return all so far. No command of forkmux runs meanwhile."""
    events = world.home / "events"
    eventually(lambda: events.exists() and text in events.read_text(), world.describe)
    return events.read_text().splitlines()


def keys_used(world):
    return [request.headers["key"] for request in world.model.requests]


def test_it_is_off_by_default_and_no_process_runs(world, accounts, chat):
    accounts(more='# on_limit = ["spare"]')
    hit_limit(chat, key="main")
    world.forkmux("wait", "proj", code=1)
    assert (watchers(world), (world.state / "last-turn").exists()) == ([], False)


def test_the_first_entry_that_can_takes_over_with_no_command_run(world, accounts, chat):
    accounts(["codx", "practice", "third", "spare", "wait"], NOTIFY)
    log_out_practice(world, world.home / ".third")
    hit_limit(chat, COUNTED, key="main")
    event = told(world, "continued")[0]
    assert event.startswith("continued proj--spare: It took over from proj, which met its usage")
    assert "codx is not installed" in event
    assert "third is not logged in" in event
    assert "It took over from proj" in awaited(world, "proj--spare", "done")["detail"]
    assert (listed(world), read(world.project)["count.txt"]) == ({"proj--spare": "done"}, "ran\n")
    assert keys_used(world).count("spare") == 1
    eventually(lambda: not watchers(world))


def test_a_fork_is_watched_with_no_hooks_and_its_wait_follows_the_work(world, accounts):
    accounts(["spare"])
    chat = world.start()
    chat.ask("remember the plum")
    world.model.limit("practice", after_tool=True, key="main")
    arguments = "--name=side", "--wait", "--json", f"--prompt={COUNTED}"
    done = world.forkmux("fork", chat.id, *arguments).json
    assert (done["name"], done["answer"][:5]) == ("side--spare", "ECHO:")
    world.forkmux("apply", "side")
    assert read(world.project)["count.txt"] == "ran\n"


def test_it_works_outside_a_repository_and_with_checkpoints_off(world, accounts):
    accounts(["spare"], f"checkpoints = false\n{NOTIFY}")
    world.set_up()
    (folder := world.home / "notes").mkdir()
    hit_limit(world.start(cwd=folder), key="main")
    told(world, "continued notes--spare")


def test_the_successor_gets_its_predecessors_environment_and_not_the_watchers(
    world, accounts, chat
):
    accounts(["spare"], NOTIFY)
    other = world.start(cwd=world.repository("other"), env={"OF_OTHER": "1"})
    other.say("HOLD")
    eventually(lambda: watchers(world))
    hit_limit(chat, key="main")
    told(world, "continued")
    world.forkmux("send", "proj", "RUN: echo [$OF_OTHER][$USER]")
    world.forkmux("wait", "proj")
    assert world.forkmux("read", "proj", "--json").json["answer"] == "DONE: [][user]"


@pytest.mark.parametrize("seconds", [7200, 1])
@pytest.mark.extended
def test_it_never_goes_round_in_a_circle(world, accounts, chat, seconds):
    accounts(["practice", "spare", "third"], NOTIFY)
    for key in ("spare", "third"):
        world.model.limit("practice", seconds, key=key)
    hit_limit(chat, seconds=seconds, key="main")
    assert "did nothing about its usage limit" in told(world, "did nothing")[-1]
    assert "It is at its usage limit" in world.forkmux("wait", "proj", code=1).err
    assert listed(world) == {"proj--third": "limited"}
    assert keys_used(world) == ["main", "main", "spare", "third"]


def test_an_account_that_another_conversation_found_limited_is_passed_over(world, accounts, chat):
    world.model.limit("practice", key="spare")
    world.fork("fork", chat, "--to=spare", "--name=early", "--prompt=go on")
    world.forkmux("wait", "early", code=1)
    world.forkmux("stop", "early")
    accounts(["spare", "third"], NOTIFY)
    hit_limit(chat, key="main")
    assert "spare is at its usage limit too" in told(world, "continued proj--third")[0]


@pytest.mark.extended
def test_other_errors_and_talk_of_limits_start_nothing(world, accounts, chat):
    accounts(["spare"], NOTIFY)
    for cause in (Cause.THROTTLE, Cause.OVERLOAD, Cause.NO_LOGIN, Cause.FULL_CONTEXT):
        world.model.turn_away("practice", cause, 1)
        world.fork("branch", chat, f"--name={cause}", "--prompt=go on")
        awaited(world, cause, "failed")
    chat.ask("RUN: echo The usage limit has been reached; exit 1")
    assert watchers(world)
    eventually(lambda: not watchers(world))
    assert "spare" not in keys_used(world)
    assert {row["agent"] for row in world.conversations()} == {"practice"}


@pytest.mark.extended
def test_it_stands_down_for_a_draft_and_does_not_come_back_to_that_limit(world, accounts, chat):
    accounts(["spare"], NOTIFY)
    world.model.limit("practice", after_tool=True, key="main")
    chat.say("RUN: until [ -e go ]; do sleep 0.05; done")
    chat.type_draft("half a thought")
    (world.project / "go").touch()
    assert "text in its input box" in told(world, "did nothing")[0]
    chat.clear_draft("half a thought")
    eventually(lambda: not watchers(world))
    assert "did nothing about its usage limit" in awaited(world, "proj", "limited")["detail"]
    world.forkmux("wait", "proj", code=1)
    assert "spare" not in keys_used(world)


def test_wait_goes_on_once_after_the_reset_and_before_the_queued_messages(world, accounts, chat):
    accounts(["wait", "spare"], NOTIFY)
    world.model.limit("practice", 3, after_tool=True, key="main")
    chat.say("RUN: echo ran >> count.txt; until [ -e go ]; do sleep 0.05; done")
    world.forkmux("send", "proj", "queued")
    (world.project / "go").touch()
    assert "It will go on then" in told(world, "until")[0]
    assert "It will go on then" in awaited(world, "proj", "limited")["detail"]
    assert world.forkmux("wait", "proj", "--json").json[0]["pane"] == chat.id
    refused, told_to, queued = world.model.requests[-3:]
    assert told_to.received > refused.outage.ends
    assert ("do not repeat them" in told_to.prompt, queued.prompt) == (True, "queued")
    assert read(world.project)["count.txt"] == "ran\n"
    assert "after its usage limit" in awaited(world, "proj", "done")["detail"]


@pytest.mark.extended
def test_wait_sends_nothing_to_an_agent_that_goes_on_by_itself(world, accounts, chat):
    accounts(["wait"], NOTIFY)
    practice_waits_out_limits(world)
    hit_limit(chat, COUNTED, seconds=8, key="main")
    world.forkmux("wait", "proj")
    told(world, "continued proj")
    eventually(lambda: not watchers(world))
    assert {request.prompt for request in world.model.requests} == {"remember the plum", COUNTED}


def test_wait_stands_down_if_the_user_has_typed_there(world, accounts, chat):
    accounts(["wait"], NOTIFY)
    hit_limit(chat, seconds=4, key="main")
    told(world, "until")
    world.model.lift("practice")
    chat.ask("I will do it myself")
    eventually(lambda: not watchers(world))
    assert world.model.requests[-1].prompt == "I will do it myself"
    assert awaited(world, "proj", "done")["detail"] == "ECHO: I will do it myself"


@pytest.mark.extended
def test_wait_outlasts_a_sleep_and_the_death_of_its_process(world, accounts, chat):
    accounts(["wait"], NOTIFY)
    resets = hit_limit(chat, seconds=5, key="main")
    told(world, "until")
    (first,) = watchers(world)
    first.kill()
    eventually(lambda: not watchers(world))
    world.forkmux("ls")
    (second,) = eventually(lambda: watchers(world))
    os.kill(second.pid, signal.SIGSTOP)
    eventually(lambda: time.time() > resets + 1)
    os.kill(second.pid, signal.SIGCONT)
    world.forkmux("wait", "proj")
    assert sum("you can go on now" in request.prompt for request in world.model.requests) == 1


@pytest.mark.extended
def test_a_wait_that_was_announced_holds_though_its_process_dies_at_once(world, accounts, chat):
    accounts(["wait"])
    world.attach()
    world.wrap_tmux(KILLS_WHOEVER_ANNOUNCES_A_WAIT)
    hit_limit(chat, seconds=2, key="main")
    eventually(lambda: (world.home / "killed").exists() and not watchers(world), world.describe)
    world.forkmux("wait", "proj")
    assert sum("you can go on now" in request.prompt for request in world.model.requests) == 1


def test_spent_credit_has_no_reset_so_the_entry_after_wait_is_taken(world, accounts, chat):
    accounts(["wait", "spare"], NOTIFY)
    world.model.turn_away("practice", Cause.NO_CREDIT, key="main")
    chat.enter("go on")
    turned_away(world, "practice")
    assert "No time is known to wait for" in told(world, "continued proj--spare")[0]


def test_doctor_names_an_entry_that_could_never_be_taken(world, accounts):
    assert "on_limit" not in world.forkmux("doctor", code=None).out
    accounts(["spare", "wait"])
    assert "spare, then wait" in world.forkmux("doctor", code=None).out
    accounts(["codx", "wait"])
    assert "codx is not installed" in world.forkmux("doctor", code=None).out
