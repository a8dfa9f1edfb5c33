"""A turn's id, its usage and its kind of error, as each real CLI records them."""

import json
import re

import pytest

from forkmux.core.conversations import transcripts
from forkmux.model.turns import ErrorKind
from forkmux.testing import scripted
from rig import eventually

COMPACTED = re.compile(
    r"Compacted|Context compacted|history compressed|▣ +Compaction.*s|complete \("
)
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
COMPARED = {"claude": 130, "codex": 130, "gemini": 106, "opencode": 80, "kimi": 110}

REFUSALS = {
    "malformed": (400, "invalid_request_error", "scripted failure"),
    "unknown-key": (401, "authentication_error", "scripted failure"),
    "throttled": (429, "rate_limit_error", "scripted failure"),
    "broken": (500, "api_error", "scripted failure"),
    "no-quota": (429, "insufficient_quota", "You exceeded your current quota."),
    "no-credit": (400, "invalid_request_error", "Your credit balance is too low."),
}
KINDS = {
    "malformed": ErrorKind.OTHER,
    "unknown-key": ErrorKind.AUTH,
    "throttled": ErrorKind.RATE_LIMIT,
    "broken": ErrorKind.SERVER,
    "no-quota": ErrorKind.USAGE_LIMIT,
    "no-credit": ErrorKind.USAGE_LIMIT,
}
LEFT_OUT = {
    "claude": ["no-quota"],  # which is another vendor's reply
    # These stay busy and try again, so the turn does not end.
    "gemini": ["throttled", "broken"],
    "opencode": ["throttled", "broken", "no-quota"],
}
DAILY_QUOTA = {
    "@type": "type.googleapis.com/google.rpc.QuotaFailure",
    "violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel-FreeTier"}],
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
        fork.enter("/compress" if agent == "gemini" else "/compact")
        fork.shows(COMPACTED)
        fork.becomes("idle")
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
        assert turn.tokens == COMPARED[real_agent]


def test_an_error_has_its_kind_and_fails_wait(world, real_agent, monkeypatch):
    answer = world.model.answer

    def refusing(path, headers, body):
        response = answer(path, headers, body)
        request = scripted.scripted_setup(real_agent).read("/" + path.split("/", 2)[2], body)
        if isinstance(request, scripted.Response):
            return response
        status, kind, message = REFUSALS.get(request.prompt.split()[-1], REFUSALS["malformed"])
        code = kind if kind == "insufficient_quota" else status
        error = {"type": kind, "code": code, "message": message}
        if real_agent == "gemini" and kind == "insufficient_quota":
            error = {"code": status, "message": message, "details": [DAILY_QUOTA]}
        return scripted.Response.json({"type": "error", "error": error}, status)

    monkeypatch.setattr(world.model, "answer", refusing)
    chat = world.start(real_agent, env=NO_RETRIES)
    for name in (name for name in REFUSALS if name not in LEFT_OUT.get(real_agent, ())):
        chat.say(f"be {name}")
        if (real_agent, name) == ("gemini", "no-quota"):
            chat.answer("2", "2. Stop")

        def error(name=name):
            return next((t.error for t in turns_of(chat)[-1:] if name in t.prompt), None)

        assert (name, eventually(error, chat.screen).kind) == (name, KINDS[name])
        chat.becomes("idle")
    assert "balance" in world.forkmux("wait", chat.name, code=1).err
