"""What the user decides in each real agent's dialogs reaches all that is handed over."""

import glob
import json
import os
import re
import time

import pytest

from forkmux.core.conversations import transcripts
from forkmux.model.turns import Decision
from forkmux.testing.scripted import scripted_setup
from rig import eventually

KEY = "sk-ant-" + "a1B2" * 10
ANSWER, REASON, REMARK = f"Use QUINCE with {KEY}", "not that, use MANGO", "and mind the PAPAYA"
PLAN = "# Plan\n" + "".join(f"{n}. Do part {n}.\n" for n in range(1, 9)) + "9. End with GUAVA."
OPTIONS = [{"label": "Files", "description": "plain"}, {"label": "Table", "description": "sql"}]
QUESTION = {"question": "Which store?", "header": "Store", "options": OPTIONS}
FOLDED = 150  # characters of a paste, past which OpenCode does not show it
# What each agent shows of a permission dialog, and of words that wait for the end of a call.
APPROVE = {"claude": "Do you want to proceed", "gemini": "Allow once", "kimi": "Approve once"}
QUEUED = {
    "claude": "queued",
    "codex": "to be submitted",
    "gemini": "Steering",
    "opencode": "QUEUED",
    "kimi": f"✨ {REMARK}",
}
SAID = [
    'The user answered "Which store?" with',
    "Use QUINCE with [masked]",
    "The user refused `touch x`",
    REASON,
    REMARK,
    f"The user approved this plan:\n\n```\n{PLAN}\n```",
]


def call(chat, tool, **arguments):
    prompt = f"TOOL: {tool} {json.dumps(arguments)}"
    before = len(chat.world.model.requests)
    if chat.agent == "opencode" and len(prompt) > FOLDED:
        chat.paste(prompt)
        chat.answer("Enter", "[Pasted")
    else:
        chat.enter(prompt)
    return chat.world.request(f"TOOL: {tool}", before)


def write_in(chat, dialog, choice, field, words):
    """Choose the line of a dialog that takes text, and submit some."""
    chat.shows(dialog)
    chat.becomes("waiting")
    for key in choice:
        before = chat.screen("-e")
        chat.keys(key)
        eventually(lambda before=before: chat.screen("-e") != before, chat.screen)
    chat.shows(field)
    chat.type(words)
    chat.shows(words[-12:])
    time.sleep(scripted_setup(chat.agent).settle)  # an earlier Enter counts as part of the text
    chat.answer("Enter")


def settle(chat, kind):
    """Wait until a decision of this kind is in the last turn, and the turn is over."""

    def is_saved(app, view):
        steps = [step for turn in transcripts.turns_so_far(app, view)[-1:] for step in turn.steps]
        return kind in [step.kind for step in steps if isinstance(step, Decision)]

    eventually(lambda: chat.world.glance(chat.id, is_saved), chat.world.describe)
    chat.becomes("idle")


def interject(chat):
    chat.say("RUN: timeout 80 sh -c 'until [ -e go ]; do sleep 0.1; done'")
    if chat.agent in APPROVE:
        chat.answer("Enter", APPROVE[chat.agent])
    eventually(lambda: "timeout" in chat.world.programs(), chat.world.describe)
    chat.enter(REMARK)
    if chat.agent == "kimi":
        chat.shows("ctrl-s to steer")
        chat.keys("C-s")
        # Kimi Code shows the remark before its turn has it. If that ends first, it is a prompt.
        (wire,) = chat.world.home.glob(".kimi-code/sessions/*/*/agents/main/wire.jsonl")
        eventually(lambda: '"prompt.steered"' in wire.read_text(), chat.screen)
    chat.shows(QUEUED[chat.agent])
    (chat.world.project / "go").touch()
    eventually(lambda: REMARK in json.dumps(chat.world.model.requests[-1].body), chat.screen)
    chat.becomes("idle")


def plan_file(request):
    return re.search(r'/tmp/[^ "`\\]*/plans/[\w.-]+\.md', json.dumps(request.body))[0]


def in_claude(world):
    chat = world.start("claude", "--permission-mode", "plan")
    call(chat, "Write", file_path=plan_file(chat.ask("plan it")), content=PLAN)
    chat.shows("DONE: File created")
    call(chat, "ExitPlanMode")
    chat.answer("2", "Would you like to proceed")
    settle(chat, "approval")
    call(chat, "AskUserQuestion", questions=[QUESTION | {"multiSelect": False}])
    write_in(chat, "Type something", ["Down", "Down"], "❯ 3.", ANSWER)
    settle(chat, "answer")
    chat.say("RUN: touch x")
    write_in(chat, "tab to amend", ["Down", "Down", "Tab"], "❯ 3.", REASON)
    settle(chat, "refusal")
    interject(chat)
    return chat


def in_codex(world):
    chat = world.start("codex")
    chat.ask("hello")  # until it has a thread, it takes no change of mode
    chat.keys("BTab")
    chat.shows("Plan mode")
    call(chat, "message_user.request_user_input", questions=[QUESTION | {"id": "store"}])
    write_in(chat, "None of the above", ["Down", "Down", "Tab"], "clear notes", ANSWER)
    settle(chat, "answer")
    chat.say(f"plan\n<proposed_plan>\n{PLAN}\n</proposed_plan>")
    chat.answer("Enter", "Implement this plan?")
    settle(chat, "approval")
    refuse_and_explain(chat)
    interject(chat)
    return chat


def in_gemini(world):
    world.install("gemini")
    path = world.home / ".gemini/settings.json"
    steering = {"experimental": {"modelSteering": True}}
    path.write_text(json.dumps(json.loads(path.read_text()) | steering))
    chat = world.start("gemini", "--approval-mode", "plan")
    call(chat, "write_file", file_path="plan.md", content=PLAN)
    chat.shows("DONE: Successfully")
    chat.becomes("idle")
    call(chat, "exit_plan_mode", plan_filename="plan.md")
    chat.answer("2")
    settle(chat, "approval")
    call(chat, "ask_user", questions=[QUESTION | {"type": "choice"}])
    write_in(chat, "Enter a custom value", ["Down", "Down"], "● 3.", ANSWER)
    settle(chat, "answer")
    refuse_and_explain(chat)
    interject(chat)
    return chat


def in_opencode(world):
    planning = {"OPENCODE_EXPERIMENTAL_PLAN_MODE": "1"}
    chat = world.start("opencode", "--agent", "plan", env=planning)
    call(chat, "write", filePath=plan_file(chat.ask("plan it")), content=PLAN)
    chat.shows("DONE: Wrote")
    call(chat, "plan_exit")
    chat.answer("1")
    settle(chat, "approval")
    call(chat, "question", questions=[QUESTION])
    write_in(chat, "Type your own answer", ["3"], "Type your own answer", ANSWER)
    settle(chat, "answer")
    refuse_and_explain(chat)
    interject(chat)
    return chat


def in_kimi(world):
    chat = world.start("kimi", "--plan")
    call(chat, "Write", path=plan_file(chat.ask("plan it")), content=PLAN)
    chat.shows("Wrote")
    chat.becomes("idle")
    call(chat, "ExitPlanMode")
    chat.answer("1")
    settle(chat, "approval")
    call(chat, "AskUserQuestion", questions=[QUESTION])
    write_in(chat, "[3] Other", ["3"], "Other", ANSWER)
    if "Submit" in chat.screen():
        chat.answer("Enter")
    settle(chat, "answer")
    chat.say("RUN: touch x")
    write_in(chat, "Reject with feedback", ["4"], "4.", REASON)
    settle(chat, "refusal")
    interject(chat)
    return chat


def refuse_and_explain(chat):
    """Its dialog takes no reason, so that comes as the next prompt."""
    chat.say("RUN: touch x")
    chat.answer("Escape")
    settle(chat, "refusal")
    chat.ask(REASON)


@pytest.mark.parametrize(
    "converse",
    [
        in_claude,
        in_codex,
        in_gemini,
        in_opencode,
        pytest.param(in_kimi, marks=pytest.mark.extended),
    ],
)
@pytest.mark.extended
def test_answers_plans_refusals_and_remarks_are_handed_over(world, converse):
    chat = converse(world)
    # A plan's file is not kept for ever.
    # Unlike `rglob`, this outlasts a lock folder of the agent's that goes meanwhile.
    for plan in glob.glob(f"{world.home}/**/plans/*.md", recursive=True, include_hidden=True):
        os.unlink(plan)

    world.fork("child", chat, "--to", "practice", "--context", "history", "carry on")
    texts = {
        "history": "\n".join(said.text for said in world.request("carry on").messages),
        "digest": world.forkmux("digest", chat.id, "--mask").out,
        "short digest": world.forkmux("digest", chat.id, "--mask", "--budget", "1200").out,
        "brief": world.forkmux("brief", chat.id).out,
    }
    for name, text in texts.items():
        assert ([words for words in SAID if words not in text], KEY in text) == ([], False), name
    assert f"The user said, while the agent worked: {REMARK}" in texts["brief"]
    assert len(texts["short digest"]) <= 1200

    (hit,) = world.forkmux("search", "store", "QUINCE", "--agent", chat.agent, "--json").json
    assert KEY not in hit["match"]
