"""An agent's own wait at a limit, looked at in moments that are too brief to meet on purpose."""

from types import SimpleNamespace

import pytest

from forkmux.agents.base import HeldLimit
from forkmux.core.conversations import limits
from forkmux.core.conversations.refs import resolve
from forkmux.model.go_on.limits import Handling
from forkmux.store.go_on.limits import Limits
from forkmux.workflows.go_on import waits
from rig import eventually
from rig.inbox import awaited
from rig.limits import hit_limit


@pytest.fixture
def look(world, chat, app, monkeypatch):
    """One look of the watcher, so many seconds from the reset. It returns what is planned then."""
    resets = hit_limit(chat, key="main")
    limit = eventually(lambda: limits.of(app, resolve(app, chat.id)))
    Limits(app.database).handle(limit, Handling.WAITING)
    world.model.lift("practice")
    watcher = waits.Waits()

    def at(seconds, *, shows_its_wait):
        held = HeldLimit("limit", resets, goes_on=True) if shows_its_wait else None
        clock = SimpleNamespace(time=lambda: resets + seconds, monotonic=lambda: seconds)
        monkeypatch.setattr(limits, "held_by", lambda state: held)
        monkeypatch.setattr(waits, "time", clock)
        watcher.attend(app, resolve(app, chat.id), Limits(app.database).get(limit.id))
        return Limits(app.database).get(limit.id).handling

    assert at(-600, shows_its_wait=True) is Handling.LEFT_TO_AGENT
    return at


def told_to_go_on(world):
    return sum("you can go on now" in request.prompt for request in world.model.requests)


def test_an_agent_that_has_just_begun_to_go_on_is_sent_nothing(world, chat, look):
    look(3, shows_its_wait=True)
    assert look(90, shows_its_wait=False) is Handling.LEFT_TO_AGENT
    chat.ask("its own prompt to go on")
    assert look(120, shows_its_wait=False) is Handling.OVER
    assert told_to_go_on(world) == 0


def test_a_screen_that_is_half_drawn_now_and_then_cancels_nothing(look):
    for seconds in (-500, -300):
        assert look(seconds, shows_its_wait=False) is Handling.LEFT_TO_AGENT
        assert look(seconds + 30, shows_its_wait=True) is Handling.LEFT_TO_AGENT


def test_an_agent_that_drops_its_wait_after_the_reset_is_told_to_go_on(world, look):
    look(90, shows_its_wait=False)
    assert look(120, shows_its_wait=False) is Handling.OVER
    world.forkmux("wait", "proj")
    assert told_to_go_on(world) == 1


def test_a_wait_that_is_cancelled_just_before_the_reset_stays_cancelled(world, look):
    look(-2, shows_its_wait=False)
    assert look(30, shows_its_wait=False) is Handling.OVER
    assert "Its own wait was cancelled" in awaited(world, "proj", "limited")["detail"]
    assert told_to_go_on(world) == 0
