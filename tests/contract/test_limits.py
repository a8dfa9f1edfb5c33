"""What each real CLI does at a usage limit, what its adapter sees, and calling off its wait."""

import json

import pytest

from forkmux.agents.base import Handover
from forkmux.model.turns import ErrorKind
from rig import eventually
from rig.limits import (
    call_off,
    hit_limit,
    holding,
    last_turn,
    show_geminis_errors,
    subscribe_claude,
    turned_away,
)

TASK = "RUN: echo ran-once"
DRAFT = "half a thought"
# Each agent's own words at a limit.
QUOTES = {
    "claude": "✻ 5-hour limit reached · retrying in 38s (6:36am) · attempt 1/10",
    "opencode": "5 hour usage limit reached. It will reset in 2 hours. [retrying in 2h attempt #1]",
    "gemini": "Usage limit reached for gemini-pro. Access resets at 8:54 AM UTC.",
}


def held(chat):
    return eventually(lambda: holding(chat), chat.screen)


def goes_on_when_told(chat):
    """It is idle and takes a message. Returns the request for that."""
    chat.world.model.lift(chat.agent)
    assert (holding(chat), chat.now()["status"]) == (None, "idle")
    handed = chat.world.glance(chat.id, lambda _, s: s.agent.input.deliver(s.instance, "now go on"))
    assert handed is Handover.DONE
    request = chat.world.request("now go on")
    eventually(lambda: last_turn(chat).answer == "ECHO: now go on", chat.screen)
    return request


def has_the_call(request):
    return any("ran-once" in result for result in request.texts("tool"))


def a_quote_is_no_limit(chat):
    chat.say(f"{QUOTES[chat.agent]} HOLD")
    chat.becomes("busy")
    chat.shows("HOLD")
    assert holding(chat) is None
    assert call_off(chat)
    chat.world.model.release()  # an Esc from `call_off` would have cost it the answer
    eventually(lambda: last_turn(chat).answer.endswith("HOLD"), chat.screen)
    chat.becomes("idle")
    assert (holding(chat), last_turn(chat).error) == (None, None)


def a_throttle_is_no_limit(chat):
    model, before = chat.world.model, len(chat.world.model.requests)
    model.throttle(chat.agent)
    chat.enter("be throttled")
    turned_away(chat.world, chat.agent, before)

    def is_answered():
        assert holding(chat) is None
        return last_turn(chat).answer == "ECHO: be throttled"

    eventually(is_answered, chat.screen)
    chat.becomes("idle")


def test_claude_code_on_a_subscription_would_go_on_by_itself(world):
    subscribe_claude(world)
    chat = world.start("claude", size=(40, 30))
    resets = hit_limit(chat, TASK)
    assert held(chat)[1:] == (resets, True)
    assert (last_turn(chat).error.kind, last_turn(chat).error.resets) == ("usage_limit", resets)

    fork = world.fork("branch", chat).ready().becomes("idle")
    assert holding(fork) is None
    chat.type_draft(DRAFT)
    assert call_off(chat)
    assert chat.draft() == DRAFT
    chat.shows("Automatic continue cancelled")
    assert has_the_call(goes_on_when_told(chat))
    assert has_the_call(fork.ask("and the fork"))

    resets = hit_limit(fork, "for days", seconds=3 * 86400)
    assert held(fork)[1:] == (resets, False)
    assert fork.now()["status"] == "waiting"
    assert call_off(fork)
    assert (holding(fork), fork.now()["status"]) == (None, "idle")


@pytest.mark.extended
def test_claude_code_on_a_token_retries_a_short_limit_and_ends_the_turn_at_a_long_one(world):
    chat = world.start("claude")
    a_quote_is_no_limit(chat)
    a_throttle_is_no_limit(chat)

    resets = hit_limit(chat, "unanswered", seconds=55)
    assert held(chat).goes_on
    assert -2 <= held(chat).resets - resets <= 75  # it shows the minute, and adds a random delay
    assert call_off(chat)
    assert chat.draft() == ""
    assert "unanswered" in "".join(goes_on_when_told(chat).texts("user"))

    chat.becomes("idle")
    hit_limit(chat, TASK)
    assert eventually(lambda: last_turn(chat).error, chat.screen).kind == ErrorKind.USAGE_LIMIT
    assert holding(chat.becomes("idle")) is None


@pytest.mark.extended
def test_calling_off_claude_code_in_vim_mode_leaves_its_box_empty(world):
    world.install("claude")
    path = world.home / ".claude.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"editorMode": "vim"}))
    chat = world.start("claude")
    hit_limit(chat, TASK, seconds=55)
    held(chat)
    assert call_off(chat)
    assert chat.draft() == ""
    assert has_the_call(goes_on_when_told(chat))


@pytest.mark.extended
def test_codex_ends_the_turn_and_its_history_can_go_to_another_agent(world):
    world.install("claude")
    chat = world.start("codex")
    resets = hit_limit(chat, TASK)
    error = eventually(lambda: last_turn(chat).error, chat.screen)
    assert (error.kind, error.resets) == (ErrorKind.USAGE_LIMIT, resets)
    chat.becomes("idle")
    world.fork("branch", chat, "--to", "claude", "--context", "history", "--prompt", "take over")
    assert "echo ran-once" in "".join(world.request("take over").texts("assistant"))
    assert has_the_call(goes_on_when_told(chat))


@pytest.mark.parametrize("has_plugin", [True, False])
@pytest.mark.extended
def test_opencode_stays_busy_until_it_is_called_off(world, has_plugin):
    world.install("opencode")
    if has_plugin:
        world.set_up()
    chat = world.start("opencode")
    a_quote_is_no_limit(chat)
    resets = hit_limit(chat, TASK)
    limit = held(chat)
    assert limit.goes_on
    # Its screen rounds the wait up to whole minutes.
    assert eventually(lambda: holding(chat).resets) == pytest.approx(
        resets, abs=3 if has_plugin else 65
    )
    chat.type_draft(DRAFT)
    assert call_off(chat)
    assert chat.draft() == DRAFT
    if has_plugin:
        assert has_the_call(goes_on_when_told(chat))
        chat.keys("C-c")  # which clears the draft
        chat.becomes("idle")
        a_throttle_is_no_limit(chat)  # OpenCode's own state still has the limit's reason
    else:
        assert (holding(chat), chat.now()["status"]) == (None, "idle")


@pytest.mark.extended
def test_gemini_cli_waits_at_a_dialog_that_stop_closes(world):
    show_geminis_errors(world)
    chat = world.start("gemini")
    a_quote_is_no_limit(chat)
    resets = hit_limit(chat, TASK)
    limit = held(chat)
    assert not limit.goes_on
    assert -2 <= limit.resets - resets <= 62

    assert call_off(chat)
    error = eventually(lambda: last_turn(chat).error, chat.screen)
    assert (error.kind, error.resets) == (ErrorKind.USAGE_LIMIT, pytest.approx(resets, abs=5))
    assert has_the_call(goes_on_when_told(chat.becomes("idle")))
