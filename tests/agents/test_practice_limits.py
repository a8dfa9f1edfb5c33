"""The scripted model's outages, as the practice agent meets them."""

from forkmux.model.turns import ErrorKind
from forkmux.testing.outages import Cause
from rig import eventually
from rig.limits import call_off, hit_limit, holding, last_turn, practice_waits_out_limits


def test_a_limit_after_a_tool_call_ends_the_turn_until_it_is_lifted(world, root):
    resets = hit_limit(root, "RUN: echo once")
    error = eventually(lambda: last_turn(root).error, root.screen)
    assert (error.kind, error.resets) == (ErrorKind.USAGE_LIMIT, resets)
    assert [step.target for step in last_turn(root).steps] == ["echo once"]
    assert holding(root) is None
    world.model.lift("practice")
    root.ask("again")
    assert last_turn(root).answer == "ECHO: again"


def test_a_limit_is_for_one_key_and_other_outages_have_their_kinds(world, root):
    world.model.limit("practice", key="another")
    assert root.ask("mine").outage is None
    kinds = {
        Cause.NO_CREDIT: ErrorKind.USAGE_LIMIT,
        Cause.THROTTLE: ErrorKind.RATE_LIMIT,
        Cause.OVERLOAD: ErrorKind.SERVER,
        Cause.NO_LOGIN: ErrorKind.AUTH,
        Cause.FULL_CONTEXT: ErrorKind.CONTEXT_FULL,
    }
    for cause, kind in kinds.items():
        world.model.turn_away("practice", cause, times=1)
        root.say(f"meet {cause}")
        assert eventually(lambda: last_turn(root).error, root.screen).kind == kind
    assert root.ask("after them").outage is None


def test_it_can_wait_out_a_limit_or_be_called_off(world, root):
    practice_waits_out_limits(world)
    hit_limit(root, "soon", seconds=1)
    eventually(lambda: last_turn(root).answer == "ECHO: soon", root.screen)
    resets = hit_limit(root, "late")
    assert eventually(lambda: holding(root), root.screen).resets == resets
    assert call_off(root)
    assert (holding(root), root.now()["status"]) == (None, "idle")
