"""Each rule of each API, shown firing on a request that breaks it and no other."""

import json
from contextlib import closing
from http.client import HTTPConnection

import pytest

from forkmux.testing.api_rules import anthropic, chat, gemini, responses
from forkmux.testing.scripted import ScriptedModel
from rig import World
from rig.world import REPOSITORY

GEMINI = "/gemini/v1beta/models/gemini-3.8-flash:generateContent"
VERTEX = "/gemini/v1/publishers/google/models/gemini-3.8-flash:generateContent"
PATHS = {
    "A": "/claude/v1/messages",
    "O": "/codex/responses",
    "G": GEMINI,
    "C": "/opencode/v1/chat/completions",
}
OPUS = "claude-opus-5-6"


@pytest.fixture(scope="module")
def server():
    with closing(ScriptedModel()) as made:
        yield made


@pytest.fixture
def model(server):
    server.window = 1000
    server.requests.clear()
    server.refusals.clear()
    return server


def post(model, path, body, key="one"):
    with closing(HTTPConnection("127.0.0.1", model.server_port)) as connection:
        connection.request("POST", path, json.dumps(body), {"authorization": key})
        response = connection.getresponse()
        return response.status, response.read().decode()


def events(text):
    return [json.loads(line[5:]) for line in text.splitlines() if line.startswith("data:")]


def refuses(model, rule, body, status=400, path=None, key="one"):
    got, text = post(model, path or PATHS[rule[0]], body, key)
    assert (got, model.refusals[-1].rules if model.refusals else ()) == (status, (rule,))
    error = json.loads(text)["error"]
    assert f"Rule {rule}," in error["message"]
    return error


def takes(model, path, body):
    status, text = post(model, PATHS.get(path, path), body)
    assert status == 200, text
    return text


def user(*content, **more):
    return {"role": "user", "content": [text(c) for c in content], **more}


def assistant(*content):
    return {"role": "assistant", "content": [text(c) for c in content]}


def text(block):
    return {"type": "text", "text": block} if isinstance(block, str) else block


def use(name="toolu_1", kind="tool_use"):
    return {"type": kind, "id": name, "name": "Bash", "input": {}}


def result(name="toolu_1", kind="tool_result"):
    return {"type": kind, "tool_use_id": name, "content": "done"}


def claude(*messages, **more):
    return {"model": OPUS, "messages": messages, "tools": [{"name": "Bash"}], **more}


def codex(*items):
    return {"model": "any", "store": False, "input": items}


def call(name="call_1", **more):
    return {"type": "function_call", "call_id": name, "name": "sh", "arguments": "{}", **more}


def output(name="call_1"):
    return {"type": "function_call_output", "call_id": name, "output": "done"}


def turn(role, *parts):
    return {"role": role, "parts": [{"text": p} if isinstance(p, str) else p for p in parts]}


def google(*contents):
    return {"contents": contents}


def completions(*messages):
    return {"model": "any", "messages": messages}


def calling(name="abcdefgh1", **more):
    made = {"id": name, "type": "function", "function": {"name": "sh", "arguments": "{}"}}
    return {"role": "assistant", "tool_calls": [made], "reasoning_content": "so", **more}


def tool(name="abcdefgh1"):
    return {"role": "tool", "tool_call_id": name, "content": "done"}


HI, ASKED, LONG = user("hi"), turn("user", "hi"), "word " * 1000
SYSTEM = {"role": "system", "content": "mind"}
CACHED = text("hi") | {"cache_control": {"type": "ephemeral"}}
CALL = {"functionCall": {"name": "sh"}, "thoughtSignature": "skip_thought_signature_validator"}
RESPONSE = {"functionResponse": {"name": "sh", "response": {}}}
CALLED, RESPONDED = turn("model", CALL), turn("user", RESPONSE)
SERVER_RESULT = result("srvtoolu_1", "web_search_tool_result")
BROKEN = [
    ("A1", claude(HI, assistant(use()), HI)),
    ("A1", claude(HI, assistant(use(), use("toolu_2")), user(result()))),
    ("A2", claude(HI, assistant(use()), user("first", result()))),
    ("A2", claude(HI, assistant(use()), HI, user(result()))),
    ("A3", claude(HI, assistant("ok"), user(result()))),
    ("A3", claude(HI, assistant(SERVER_RESULT), HI)),
    ("A4", claude(HI, assistant(use()), user(result()), assistant(use()), user(result()))),
    ("A5", claude(HI, assistant(use("Bash:12")), user(result("Bash:12")))),
    ("A5", claude(HI, assistant(use("toolu_1", "server_tool_use")), HI)),
    ("A6", claude(HI, assistant(), HI)),
    ("A6", claude({"role": "user", "content": ""})),
    ("A7", claude(HI, assistant(" \n"), HI)),
    ("A8", claude(assistant("ok"), HI)),
    ("A9", claude(HI, assistant("ok"))),
    ("A10", claude(HI, assistant("ok"), SYSTEM)),
    ("A10", claude(HI, SYSTEM, HI)),
    ("A10", claude(HI, SYSTEM, model="claude-opus-4-6")),
    ("A12", claude(HI, assistant({"type": "thinking", "thinking": "so"}, "ok"), HI)),
    ("A12", claude(HI, assistant({"type": "thinking", "signature": "Zm9yZWlnbg=="}, "ok"), HI)),
    ("A15", claude(user(*[CACHED] * 3), system=[CACHED] * 2)),
    ("A16", claude(user("half \ud83d"))),
    ("A17", claude(user(LONG))),
    ("O1", codex(HI, call(), HI)),
    ("O2", codex(HI, output())),
    ("O2", codex(HI, {"type": "function_call_output", "output": "done"})),
    ("O3", codex(HI, call("c" * 65), output("c" * 65))),
    ("O4", codex(user("hi", id="msg:1"))),
    ("O4", codex(HI, {"type": "reasoning", "id": "fc_1"}, assistant("ok")) | {"store": True}),
    ("O6", codex(HI, call(id="fc_1"), output())),
    ("O7", codex(HI, {"type": "compaction", "encrypted_content": "Zm9yZWlnbg=="})),
    ("O9", codex(HI, {"type": "reasoning", "content": [text("so")]}, assistant("ok"), HI)),
    ("O10", codex(user(LONG))),
    ("G1", google(CALLED, RESPONDED)),
    ("G1", google(ASKED, turn("model", "ok"), CALLED, RESPONDED)),
    ("G2", google(ASKED, turn("model", "ok"), RESPONDED)),
    ("G3", google(ASKED, turn("model", CALL, CALL), RESPONDED)),
    ("G3", google(ASKED, CALLED, ASKED)),
    ("G4", google(ASKED, CALLED, turn("user", RESPONSE, "a note"))),
    ("G5", google(ASKED, turn("model", "ok"))),
    ("G6", google(turn("user"))),
    ("G6", google(ASKED, turn("model", ""), ASKED)),
    ("G7", google(ASKED, turn("model", {"functionCall": {"name": "sh"}}), RESPONDED)),
    ("G8", google(ASKED, turn("model", CALL | {"thoughtSignature": "Zm9yZWlnbg=="}), RESPONDED)),
    ("G10", google(turn("user", LONG))),
    ("C1", completions(HI, calling(), HI)),
    ("C2", completions(HI, assistant("ok"), tool())),
    ("C2", completions(HI, calling(), tool(), tool())),
    ("C3", completions(HI, {"role": "assistant", "content": ""}, HI)),
    ("C4", completions(HI, calling("call_1"), tool("call_1"))),
    ("C5", completions(HI, assistant("ok"))),
    ("C6", completions(HI, calling(reasoning_content=None), tool())),
    ("C7", completions(user(LONG))),
]
SOUND = [
    ("A", claude(HI, HI, SYSTEM, assistant(use()), user(result()), HI, SYSTEM)),
    ("A", claude(HI, assistant(use("srvtoolu_1", "server_tool_use"), SERVER_RESULT), SYSTEM)),
    ("A", claude(HI, assistant(), model="claude-sonnet-4-5-20250929")),
    ("A", claude(HI, {"role": "system", "content": [], "output_config": {"effort": "low"}})),
    ("A", claude(user(*[CACHED] * 4, "whole 🦭"))),
    ("O", codex(HI, {"type": "reasoning", "summary": []}, call(), output(), HI)),
    ("G", google(ASKED, CALLED, RESPONDED, CALLED, RESPONDED)),
    (
        "G",
        google(ASKED, turn("model", {"functionCall": {}}), RESPONDED, turn("model", "ok"), ASKED),
    ),
    (GEMINI.replace("3.8", "2.5"), google(ASKED, CALLED, turn("user", RESPONSE, "a note"))),
    ("C", completions(SYSTEM, HI, calling(), tool(), assistant("ok"), HI)),
]


@pytest.mark.parametrize(("rule", "body"), BROKEN, ids=[rule for rule, _ in BROKEN])
def test_a_broken_rule_is_named(model, rule, body):
    refuses(model, rule, body)
    assert model.requests == []


@pytest.mark.parametrize(("path", "body"), SOUND)
def test_what_the_apis_allow_is_answered(model, path, body):
    takes(model, path, body)


def test_errors_have_each_vendors_form(model):
    assert refuses(model, "A17", claude(user(LONG)))["type"] == "invalid_request_error"
    assert refuses(model, "O10", codex(user(LONG)))["code"] == "context_length_exceeded"
    too_long = codex(HI, call("c" * 65), output("c" * 65))
    assert refuses(model, "O3", too_long)["code"] == "string_above_max_length"
    assert refuses(model, "G10", google(turn("user", LONG)))["status"] == "INVALID_ARGUMENT"


def test_a17_gives_413_for_a_body_over_32_mb(model):
    error = refuses(model, "A17", claude(HI, padding="x" * 32_000_000), 413)
    assert error["type"] == "request_too_large"


def answered(model, *messages):
    return assistant(*json.loads(takes(model, "A", claude(*messages)))["content"])


def test_a11_and_a12_hold_thinking_to_its_place_and_its_words(model):
    thinking, said = answered(model, HI)["content"]
    takes(model, "A", claude(HI, assistant(thinking, said), HI))
    refuses(model, "A11", claude(HI, assistant(thinking), HI))
    refuses(model, "A12", claude(HI, assistant(thinking | {"thinking": "other"}, said), HI))
    refuses(model, "A12", claude(HI, assistant(thinking | {"signature": ""}, said), HI))


def test_a13_binds_thinking_to_all_before_it(model):
    history = [HI]
    for _ in range(3):
        history += [answered(model, *history), HI]

    def without_thinking(place):
        bare = assistant(history[place]["content"][1])
        return claude(*history[:place], bare, *history[place + 1 :])

    takes(model, "A", claude(user(CACHED), *history[1:]))
    takes(model, "A", without_thinking(1))
    refuses(model, "A13", without_thinking(3))
    refuses(model, "A13", claude(user("other"), *history[1:]))
    refuses(model, "A13", claude(*history, system="other"))
    refuses(model, "A13", claude(*history, tools=[{"name": "Other"}]))

    assert not any(refusal.is_agents_own for refusal in model.refusals)

    dropping = {"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "drop_block"}}
    takes(model, "A", claude(*history, system="other", thinking=dropping))
    assert model.requests[-1].warnings == ("A13",)


def test_a13_spares_older_models(model):
    old = {"model": "claude-opus-4-8"}
    answer = assistant(*json.loads(takes(model, "A", claude(HI, **old)))["content"])
    takes(model, "A", claude(user("other"), answer, HI, **old))
    assert model.requests[-1].warnings == ()


def test_a14_drops_another_models_thinking_without_an_error(model):
    takes(model, "A", claude(HI, answered(model, HI), HI, model="claude-sonnet-5-5"))
    assert model.requests[-1].warnings == ("A14",)


def reasoned(model):
    """The model's reasoning, and the call that it led to."""
    body = codex(user("RUN: ls")) | {"tools": [{"name": "exec_command"}]}
    return [event["item"] for event in events(takes(model, "O", body)) if "item" in event]


def test_o5_only_warns(model):
    reasoning, made = reasoned(model)
    takes(model, "O", codex(HI, reasoning, made, output(made["call_id"])))
    takes(model, "O", codex(HI, reasoning, HI))
    assert [request.warnings for request in model.requests[-2:]] == [(), ("O5",)]


def test_o2_only_warns_of_the_output_in_which_codex_hands_over_a_goal(model):
    takes(model, "O", codex(HI, {"type": "function_call_output", "name": "goal", "output": "win"}))
    assert model.requests[-1].warnings == ("O2",)


def test_o6_o7_and_o8_hold_reasoning_to_its_call_and_its_account(model):
    (reasoning, made), (other, _) = reasoned(model), reasoned(model)
    rest = (made, output(made["call_id"]))
    refuses(model, "O6", codex(HI, other, *rest))
    error = refuses(model, "O7", codex(HI, reasoning, *rest), key="two")
    assert error["code"] == "invalid_encrypted_content"
    refuses(model, "O8", codex(HI, reasoning | {"encrypted_content": None}, *rest), 404)
    refuses(model, "O8", codex(HI, {"type": "item_reference", "id": "rs_1"}), 404)


def test_g8_holds_a_signature_to_its_key(model):
    streamed = takes(model, GEMINI.replace(":g", ":streamG"), google(ASKED))
    body = google(ASKED, events(streamed)[-1]["candidates"][0]["content"], ASKED)
    takes(model, "G", body)
    refuses(model, "G8", body, key="two")


def test_g9_holds_only_on_vertex_ai(model):
    body = google(ASKED, turn("model", CALL | {"functionCall": {"id": "1"}}), RESPONDED)
    takes(model, "G", body)
    refuses(model, "G9", body, path=VERTEX)


def test_a_refusal_fails_the_test_that_caused_it():
    world = World()
    post(world.model, PATHS["C"], completions(HI, assistant("ok")))
    with pytest.raises(AssertionError, match="opencode: Rule C5"):
        world.close()


def test_the_manual_states_every_rule():
    page = (REPOSITORY / "docs/reliability.md").read_text()
    for api in (anthropic, responses, gemini, chat):
        for rule, demand in api.RULES.items():
            assert f"| {rule} | {demand}" in page.replace("`", "")
