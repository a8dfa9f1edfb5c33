import time

import pytest

from forkmux.model.go_on import limits
from forkmux.testing.outages import Cause
from rig import eventually
from rig.inbox import awaited, listed
from rig.limits import hit_limit, last_turn, practice_waits_out_limits


@pytest.mark.parametrize("stays_busy", [False, True])
def test_a_limit_shows_with_its_reset_and_fails_wait(world, chat, stays_busy):
    if stays_busy:
        practice_waits_out_limits(world)
    resets = hit_limit(chat, key="main")
    attention = awaited(world, "proj", "limited")
    told = f"The limit resets at {limits.clock(resets, time.time())}."
    assert attention["resets"] == pytest.approx(resets, abs=2)
    assert told in attention["detail"]
    assert told in world.forkmux("inbox").out
    assert chat.now()["status"] == ("busy" if stays_busy else "idle")
    failure = world.forkmux("wait", "proj", code=1).err
    assert f"It is at its usage limit. {told}" in failure
    assert "forkmux continue proj --to" in failure
    assert awaited(world, "proj", "limited")["since"] == attention["since"]
    world.forkmux("inbox", "--seen", "proj")
    assert listed(world) == {}


def test_a_fork_to_a_limited_account_warns_until_that_answers_again(world, chat):
    hit_limit(chat, key="main")
    chat.becomes("idle")
    warning = "practice is at its usage limit. The limit resets at"
    assert warning in world.forkmux("new", "--to=practice", "--name=fresh").err
    assert "usage limit" not in world.forkmux("child", "--from", chat.id, "--to=spare").err
    world.model.lift("practice")
    world.forkmux("send", "fresh", "better now?")
    world.forkmux("wait", "fresh")
    assert "usage limit" not in world.forkmux("new", "--to=practice").err


def test_a_fork_of_a_limited_parent_warns_though_nobody_has_looked(world, chat):
    hit_limit(chat, key="main")
    eventually(lambda: last_turn(chat).error)
    told = world.forkmux("child", "--from", chat.id, "--name=kid").err
    assert told.count("practice is at its usage limit") == 1
    assert "kid" not in listed(world)


def test_a_message_from_before_the_limit_is_kept_until_the_reset(world, chat):
    world.model.limit("practice", 4, after_tool=True, key="main")
    chat.say("RUN: until [ -e go ]; do sleep 0.05; done")
    world.forkmux("send", "proj", "and then this")
    (world.project / "go").touch()
    assert world.request_for("and then this").outage is None


def test_a_message_from_after_the_limit_tries_again(world, chat):
    hit_limit(chat, key="main")
    awaited(world, "proj", "limited")
    world.model.lift("practice")
    world.forkmux("send", "proj", "I have paid")
    world.forkmux("wait", "proj")
    assert listed(world) == {"proj": "done"}


@pytest.mark.parametrize("cause", [Cause.THROTTLE, Cause.OVERLOAD, Cause.NO_LOGIN])
def test_other_errors_are_failures(world, chat, cause):
    world.model.turn_away("practice", cause)
    chat.say("go on")
    assert awaited(world, "proj", "failed")["resets"] is None
    assert "usage limit" not in world.forkmux("new", "--to=practice").err


def test_a_fork_out_of_sight_is_announced_as_limited(world, accounts, chat):
    accounts(more='notify_command = "echo $FORKMUX_EVENT $FORKMUX_NAME >> ~/events"')
    world.model.limit("practice", key="main")
    world.fork("fork", chat, "--name=side", "--prompt=go on")
    events = world.home / "events"
    eventually(lambda: events.exists() and events.read_text())
    world.forkmux("status")
    assert events.read_text() == "limited side\n"


def test_a_time_has_as_much_of_its_date_as_it_needs():
    now = time.mktime((2027, 3, 1, 23, 0, 0, 0, 0, -1))
    told = [limits.clock(now + hours * 3600, now) for hours in (0.5, 4, 24 * 7)]
    assert told == ["23:30", "Tue 03:00", "Mar 08 23:00"]
