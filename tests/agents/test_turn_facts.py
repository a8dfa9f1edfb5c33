"""A turn's id, its usage and its kind of error."""

import hashlib

import pytest

from forkmux.model.turns import (
    ErrorKind,
    Usage,
)
from rig.records import (
    CODEX,
    COMPACTED,
    GEMINI,
    KIMI,
    chained,
    event,
    export,
    gemini,
    kimi,
    said,
)


@pytest.mark.parametrize(
    ("agent", "records"),
    [
        ("claude", chained(said("user", "hi"))),
        ("codex", [CODEX, event("item_completed", item={"type": "UserMessage", "id": "u0",
                                                        "content": [{"text": "hi"}]})]),
        ("gemini", [GEMINI, gemini("u0", "user", "hi")]),
        ("kimi", [KIMI, kimi("user", "hi", id="u0")]),
        ("opencode", [export({"info": {"id": "u0", "role": "user"},
                              "parts": [{"type": "text", "text": "hi"}]})]),
    ],
)  # fmt: skip
def test_a_turns_id_is_the_agents_own_for_its_prompt(read, agent, records):
    assert [turn.id for turn in read(agent, *records)] == ["u0"]


def test_with_no_id_of_the_agents_a_turn_has_a_hash_that_later_records_do_not_change(read):
    timed = event("user_message", message="go on") | {"timestamp": "1970-01-01T00:00:01Z"}
    untimed = event("user_message", message="go on")
    (first,) = read("codex", CODEX, timed)
    assert first.id == hashlib.sha256(b"1.0 go on").hexdigest()[:16]  # databases hold these
    answer = event("agent_message", message="ok")
    ids = [turn.id for turn in read("codex", CODEX, timed, answer, COMPACTED, untimed, untimed)]
    assert (ids[0], len(set(ids))) == (first.id, 3)


def test_usage_is_kept_apart_for_each_model(read):
    def reply(name, model):
        return gemini(name, "gemini", "ok", model=model, tokens={"input": 10, "output": 1})

    replies = reply("a", "pro"), reply("b", "flash"), reply("c", "pro")
    (turn,) = read("gemini", GEMINI, gemini("u", "user", "hi"), *replies)
    assert turn.usage == (Usage("pro", 20, 2), Usage("flash", 10, 1))


def test_the_limit_of_a_claude_code_subscription_is_no_passing_rate_limit(read):
    refused = said("assistant", "Resets at 5pm", isApiErrorMessage=True, apiErrorStatus=429)
    kinds = [
        read("claude", *chained(said("user", "hi"), refused | more))[0].error.kind
        for more in ({}, {"apiError": "usage_limit_reached"})
    ]
    assert kinds == [ErrorKind.RATE_LIMIT, ErrorKind.USAGE_LIMIT]
