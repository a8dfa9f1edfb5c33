"""A turn's id, its usage and its kind of error, as each real CLI records them."""

import json
import re

import pytest

from forkmux.core.conversations import transcripts
from forkmux.model.turns import ErrorKind
from forkmux.testing.outages import Cause
from rig import eventually
from rig.commands import compact

# In each API's own terms: 70 tokens sent, 30 more from the cache, 6 said and 4 of reasoning.
REPORTS = {
    "claude": {"input_tokens": 70, "cache_read_input_tokens": 30, "output_tokens": 10,
               "cache_creation_input_tokens": 20},
    "codex": {"input_tokens": 120, "output_tokens": 10, "total_tokens": 130,
              "input_tokens_details": {"cached_tokens": 30, "cache_write_tokens": 20},
              "output_tokens_details": {"reasoning_tokens": 4}},
    "gemini": {"promptTokenCount": 100, "cachedContentTokenCount": 30, "candidatesTokenCount": 6,
               "thoughtsTokenCount": 4},
    "chat": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110,
             "prompt_tokens_details": {"cached_tokens": 30},
             "completion_tokens_details": {"reasoning_tokens": 4}},
}  # fmt: skip
CACHE_WRITES = {"claude": 20, "codex": 20}  # the other APIs report none

KINDS = {
    Cause.NO_LOGIN: ErrorKind.AUTH,
    Cause.THROTTLE: ErrorKind.RATE_LIMIT,
    Cause.OVERLOAD: ErrorKind.SERVER,
    Cause.NO_CREDIT: ErrorKind.USAGE_LIMIT,
    Cause.FULL_CONTEXT: ErrorKind.CONTEXT_FULL,  # last, as Codex compacts before the next prompt
}
# These stay busy and try again, or compact the history, so the turn does not end.
LEFT_OUT = {
    "gemini": [Cause.THROTTLE, Cause.OVERLOAD],
    "opencode": [Cause.THROTTLE, Cause.OVERLOAD, Cause.FULL_CONTEXT, Cause.NO_CREDIT],
    "kimi": [Cause.FULL_CONTEXT],
}
NO_RETRIES = {"CLAUDE_CODE_MAX_RETRIES": "0", "KIMI_LOOP_MAX_ATTEMPTS_PER_STEP": "1"}


@pytest.fixture
def real_agent(agent):
    if agent == "practice":
        pytest.skip("it calls no model")
    return agent


def turns_of(chat):
    return chat.world.glance(chat.id, transcripts.turns_so_far) or []


def ids_of(chat, count):
    eventually(lambda: len(turns_of(chat)) == count and turns_of(chat)[-1].answer, chat.screen)
    return {turn.prompt.strip(): turn.id for turn in turns_of(chat)}


@pytest.mark.extended
def test_a_turn_keeps_its_id_through_resuming_and_compaction(world, parent, agent):
    parent.ask("remember the plum")
    fork = world.fork("branch", parent, "--name", "quest", "--prompt", "and the fig")
    world.forkmux("wait", "quest")
    first = ids_of(fork, 2)
    assert len(set(filter(None, first.values()))) == 2

    def resumed(prompt):
        world.forkmux("stop", "quest")
        world.forkmux("send", "quest", prompt)
        world.forkmux("wait", "quest")
        return world.chat("quest")

    fork = resumed("and the lime")
    second = ids_of(fork, 3)
    assert first.items() < second.items()

    if agent != "practice":
        compact(fork)
        assert ids_of(fork, 3) == second
    third = ids_of(resumed("and the pear"), 4)
    assert second.items() < third.items()
    assert len(set(third.values())) == 4


def test_usage_means_the_same_for_every_agent(world, real_agent, monkeypatch):
    answer, report = world.model.answer, json.dumps(REPORTS.get(real_agent, REPORTS["chat"]))

    def with_report(*request):
        response = answer(*request)
        counts = r'("usage(?:Metadata)?": )\{(?:[^{}]|\{[^{}]*\})*\}'
        body = re.sub(counts, rf"\1{report}", response.body)
        return response._replace(body=body)

    monkeypatch.setattr(world.model, "answer", with_report)
    chat = world.start(real_agent)
    chat.ask("one")
    model = chat.ask("two").model
    eventually(lambda: turns_of(chat)[-1].usage, chat.screen)
    for turn in turns_of(chat):
        (used,) = turn.usage
        assert (used.input, used.output, used.cache_read) == (70, 10, 30)
        assert used.cache_write == CACHE_WRITES.get(real_agent, 0)
        assert used.model
        assert model in (None, used.model)  # Gemini's API has it in the path
        assert turn.tokens == 110 + used.cache_write


def test_an_error_has_its_kind_and_fails_wait(world, real_agent):
    chat = world.start(real_agent, env=NO_RETRIES)

    def error_of(prompt):
        def error():
            return next((t.error for t in turns_of(chat)[-1:] if prompt in t.prompt), None)

        found = eventually(error, chat.screen)
        chat.becomes("idle")
        return found

    chat.say("please FAIL")
    assert error_of("please FAIL").kind == ErrorKind.OTHER
    for cause in (cause for cause in KINDS if cause not in LEFT_OUT.get(real_agent, ())):
        world.model.turn_away(real_agent, cause)
        chat.say(f"meet {cause}")
        if (real_agent, cause) == ("gemini", Cause.NO_CREDIT):
            chat.answer("2", "2. Stop")
        error = error_of(f"meet {cause}")
        assert (cause, error.kind, error.resets) == (cause, KINDS[cause], None)
        assert error.text[:20] in world.forkmux("wait", chat.name, code=1).err
