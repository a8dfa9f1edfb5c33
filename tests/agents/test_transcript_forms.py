"""Whose words are whose, older releases' forms, and forms that nobody knows."""

import os

import pytest

from forkmux.agents.base import Handle
from forkmux.agents.catalog import Catalog
from forkmux.model.errors import UnknownForm
from forkmux.model.handover import digest
from forkmux.model.turns import (
    NO_PROMPT,
    SUMMARY_PROMPT,
    ActionKind,
    Decided,
    Decision,
)
from forkmux.system import files
from rig.records import (
    CODEX,
    COMPACTED,
    GEMINI,
    KIMI,
    chained,
    event,
    export,
    gemini,
    gives,
    item,
    kimi,
    message,
    queued,
    said,
    shell,
    uses,
)

PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n-x\n+y\n*** End Patch"
CONTEXT = "<environment_context>\n  <cwd>/app</cwd>\n</environment_context>"


def prompts(turns):
    return [turn.prompt for turn in turns]


def decided(turns):
    return [step for turn in turns for step in turn.steps if isinstance(step, Decision)]


@pytest.mark.parametrize(
    "record",
    [
        said("user", "Go on with the job.", origin={"kind": "auto-continuation"}),
        said("user", "I found the bug.", origin={"kind": "peer"}),
        said("user", "Deploy it.", promptSource="system"),
        said("user", "Deploy it.", isMeta=True),
        said("user", '<teammate-message teammate_id="a">done</teammate-message>'),
        said("user", "<bash-notification>done</bash-notification>"),
        said("user", "Stop hook feedback:\n- [lint]: run it again"),
        said("user", "<user-prompt-submit-hook>It is Friday.</user-prompt-submit-hook>"),
        said("user", "This session is being continued from a previous conversation that ran out "
             "of context. It was about fruit."),
        queued("A job has ended.", commandMode="task-notification"),
        queued("I found the bug.", origin={"kind": "peer"}),
    ],
)  # fmt: skip
def test_what_claude_code_injects_is_no_prompt(read, record):
    turns = read("claude", *chained(said("user", "hi"), record, said("assistant", "ok")))
    assert [(turn.prompt, turn.steps) for turn in turns] == [("hi", ("ok",))]


def test_a_reminder_in_the_same_text_is_taken_out_unless_the_user_typed_it(read):
    text = "<system-reminder>a</system-reminder>\nfix it<system-reminder>b</system-reminder>"
    records = chained(said("user", text), said("user", text, origin={"kind": "human"}))
    assert prompts(read("claude", *records)) == ["fix it", text]


def test_text_beside_a_result_is_a_remark_only_if_it_is_the_users(read):
    reminder, remark = (
        {"type": "text", "text": t} for t in ("<system-reminder>a</system-reminder>", "and test")
    )
    records = chained(
        said("user", "hi"),
        uses("Read"),
        gives("Read", "x", reminder),
        uses("Edit"),
        gives("Edit", "x", remark),
    )
    assert decided(read("claude", *records)) == [Decision(Decided.REMARK, words="and test")]


def test_a_plan_that_claude_code_carries_into_a_new_conversation_is_an_approval(read):
    own = {"origin": {"kind": "auto-continuation"}, "planContent": "1. Do it."}
    turns = read("claude", *chained(said("user", "Implement...\n1. Do it.\nIf you need...", **own)))
    assert decided(turns) == [Decision(Decided.APPROVAL, words="1. Do it.")]
    assert "If you need" not in turns[0].prompt


def test_a_conversation_that_begins_with_a_goal_is_not_empty(read):
    command = "<command-name>/goal</command-name>\n<command-args>win</command-args>"
    goal = event("thread_goal_updated", goal={"objective": "win"})
    for turns in (
        read("claude", *chained(said("user", command), said("assistant", "ok"))),
        read("codex", CODEX, goal, goal, event("agent_message", message="ok")),
    ):
        steps = (Decision(Decided.GOAL, words="win"), "ok")
        assert [(turn.prompt, turn.steps) for turn in turns] == [(NO_PROMPT, steps)]


def test_an_editors_context_is_no_part_of_a_codex_prompt(read):
    text = "# Context from my IDE setup:\n\n- a.py\n## My request for Codex:\nfix it\n"
    assert prompts(read("codex", CODEX, event("user_message", message=text))) == ["fix it"]


@pytest.mark.parametrize("is_output_first", [False, True])
@pytest.mark.parametrize(
    ("status", "output", "count"),
    [
        ("declined", "Wall time: 0.9 seconds\naborted by user", 1),
        ("declined", "exec command rejected by user", 1),
        ("declined", "blocked by policy", 0),
        ("failed", "Wall time: 0.9 seconds\naborted by user", 0),
    ],
)
def test_a_call_that_codex_declines_is_a_refusal_only_if_the_user_made_it(
    read, status, output, count, is_output_first
):
    call = {"type": "function_call", "call_id": "c", "name": "shell", "arguments": "{}"}
    command = {"type": "CommandExecution", "id": "c", "command": "rm x", "status": status}
    ends = [
        event("item_completed", item=command),
        item({"type": "function_call_output", "call_id": "c", "output": output}),
    ]
    if is_output_first:
        ends.reverse()
    assert len(decided(read("codex", CODEX, ASKED, item(call), *ends))) == count


def test_kimi_codes_failed_turn_has_its_error(read):
    ended = {"type": "turn.ended", "reason": "failed", "error": {"message": "429 slow down"}}
    assert read("kimi", KIMI, kimi("user", "hi"), ended)[0].error.text == "429 slow down"


def test_what_gemini_cli_sends_for_a_hook_or_a_command_is_no_prompt(read):
    turns = read(
        "gemini",
        GEMINI,
        gemini("1", "user", [{"text": "<state_snapshot>so far</state_snapshot>"}]),
        gemini("2", "gemini", "Got it. Thanks for the additional context!"),
        gemini("3", "user", [{"text": "fix it"}]),
        gemini("4", "user", [{"text": "lint failed"}], displayContent=[{"text": "fix it"}]),
        gemini("5", "user", [{"text": "Review this: a.py"}], displayContent=[{"text": "/review"}]),
        gemini("6", "user", [{"text": "Please continue."}], displayContent=[{"text": "/review"}]),
        gemini("7", "user", "Please continue."),
        gemini("8", "user", [{"text": "Please continue."}]),
    )
    assert prompts(turns) == [SUMMARY_PROMPT, "fix it", "/review", "Please continue."]


def test_a_plans_file_counts_until_it_changes_and_no_other_file_is_read(read, tmp_path):
    (tmp_path / "plans").mkdir()
    plan, other = tmp_path / "plans/a.md", tmp_path / "diary.md"
    plan.write_text("as the user edited it")
    other.write_text("private")

    def approved(path):
        output = f"Plan approved.\n\nThe approved implementation plan is stored at: {path}\nGo."
        result = [{"functionResponse": {"response": {"output": output}}}]
        shown = {"filePath": str(plan), "newContent": "as written"}
        calls = [
            {"name": "write_file", "args": {"file_path": "a.md"}, "resultDisplay": shown},
            {"name": "exit_plan_mode", "result": result, "timestamp": "2026-01-01T00:00:00Z"},
        ]
        records = (gemini("1", "user", "plan"), gemini("2", "gemini", "", toolCalls=calls))
        return decided(read("gemini", GEMINI, *records))[0].words

    os.utime(plan, (0, 1_700_000_000))
    assert approved(plan) == "as the user edited it"
    os.utime(plan, (0, 1_800_000_000))
    assert approved(plan) == "as written"
    assert approved(other) == f"(The plan was in {other}, which can no longer be read.)"


def test_opencodes_reason_for_a_refusal_is_kept(read):
    error = "The user rejected permission to use this specific tool call with the following "
    state = {"status": "error", "input": {"command": "rm x"}, "error": error + "feedback: keep it"}
    asked = {"info": {"role": "user"}, "parts": [{"type": "text", "text": "hi"}]}
    called = {
        "info": {"role": "assistant"},
        "parts": [{"type": "tool", "tool": "bash", "state": state}],
    }
    assert decided(read("opencode", export(asked, called))) == [
        Decision(Decided.REFUSAL, "rm x", "keep it")
    ]


def test_older_claude_codes_plans_and_answers_are_read(read):
    answered = 'User has answered your questions: "Which?"="Both, please". You can now continue.'
    records = chained(
        said("user", "hi"),
        uses("exit_plan_mode", plan="1. Do it."),
        gives("exit_plan_mode", "User has approved your plan. You can now start coding."),
        uses("AskUserQuestion"),
        gives("AskUserQuestion", answered),
    )
    assert decided(read("claude", *records)) == [
        Decision(Decided.APPROVAL, words="1. Do it."),
        Decision(Decided.ANSWER, "Which?", "Both, please"),
    ]


ASKED = event("user_message", message="hi")
BARE = {"id": "thread-1", "timestamp": "2025-08-01T00:00:00Z", "instructions": None}
KIMI_CALL = {"type": "function", "name": "StrReplaceFile", "arguments": '{"path": "a.py"}'}
OLDER = [
    ("claude", chained(said("user", "hi"), uses("Replace", file_path="a.py"))),
    ("claude", chained(said("user", "hi"), uses("MultiEdit", file_path="a.py"))),
    ("claude", chained(said("user", "hi"), uses("NotebookEditCell", notebook_path="a.py"))),
    ("codex", [CODEX, ASKED, item(shell("apply_patch", PATCH))]),
    ("codex", [CODEX, ASKED, item(shell("applypatch", PATCH))]),
    ("codex", [CODEX, ASKED, item(shell("bash", "-lc", f"cd . && apply_patch <<'E'\n{PATCH}\nE"))]),
    (
        "codex",
        [
            BARE,
            {"record_type": "state"},
            message("user", CONTEXT),
            message("user", "hi"),
            shell("apply_patch", PATCH),
        ],
    ),
    ("codex", [CODEX, item(message("user", "hi")), item(shell("apply_patch", PATCH))]),
    ("kimi", [KIMI, kimi("user", "hi"), kimi("assistant", "", toolCalls=[KIMI_CALL])]),
]


@pytest.mark.parametrize(("agent", "records"), OLDER, ids=[agent for agent, _ in OLDER])
def test_edits_are_recognised_in_older_releases(read, agent, records):
    turns = read(agent, *records)
    assert (prompts(turns), digest.files(turns, ActionKind.EDIT)) == (["hi"], ["a.py"])


UNKNOWN = [
    ("claude", chained({"type": "utterance", "speaker": "human", "text": "hi"}), "utterance"),
    (
        "claude",
        chained({"type": "user", "message": {"parts": ["hi"]}}, said("assistant", "ok")),
        "user",
    ),
    ("codex", [CODEX, {"type": "exchange", "payload": {"user": "hi"}}], "exchange"),
    ("codex", [CODEX, event("user_message", said="hi")], "user_message"),
    ("codex", [CODEX, event("prompted"), event("agent_message", message="ok")], "agent_message"),
    ("codex", [CODEX, *[item(message("assistant", "ok"))] * 2, COMPACTED], "message"),
    (
        "gemini",
        [GEMINI, gemini("1", "user", "hi"), gemini("2", "reply", "ok") | {"model": "m"}],
        "reply",
    ),
    ("kimi", [KIMI, {"type": "history.add", "role": "user", "text": "hi"}], "history.add"),
    ("opencode", [export({"id": "msg_1", "type": "user", "text": "hi"})], "OpenCode 2"),
    (
        "opencode",
        [export({"info": {"role": "user"}, "parts": [{"type": "say", "text": "hi"}]})],
        "user",
    ),
    ("opencode", [{"info": {"id": "ses_1"}, "events": [{"text": "hi"}]}], "no list of messages"),
]


@pytest.mark.parametrize(("agent", "records", "named"), UNKNOWN, ids=[row[0] for row in UNKNOWN])
def test_an_unknown_form_is_an_error_that_names_it(read, agent, records, named):
    with pytest.raises(UnknownForm, match=named):
        read(agent, *records)


@pytest.mark.parametrize(
    "record",
    [
        {"kind": "message", "role": "user", "text": "hi"},
        gemini("1", "human", "hi"),
        gemini("1", "user", {"segments": ["hi"]}),
        {"$set": {"messages": [{"role": "user", "parts": [{"text": "hi"}]}]}},
    ],
)
def test_messages_in_an_unknown_form_are_an_error_under_gemini_clis_header(read, record):
    with pytest.raises(UnknownForm, match="Gemini CLI records"):
        read("gemini", GEMINI, record)
    assert read("gemini", record) is None


NEW = {"type": "new-bookkeeping", "count": 1}
EMPTY = [
    ("claude", chained(said("user", "<command-name>/model</command-name>"), NEW)),
    ("codex", [CODEX, NEW, item(message("user", CONTEXT)), item(message("developer", "note"))]),
    ("codex", [CODEX, item(message("assistant", "a summary")), COMPACTED]),
    ("codex", [CODEX, ASKED, event("thread_rolled_back", num_turns=1)]),
    ("gemini", [GEMINI, NEW, gemini("1", "user", "<session_context>"), gemini("2", "info", "hi")]),
    ("kimi", [KIMI, NEW, kimi("user", "note", origin={"kind": "injection"})]),
    ("opencode", [export()]),
    ("opencode", [export({"info": {"role": "user"}, "parts": []})]),
]


@pytest.mark.parametrize(("agent", "records"), EMPTY, ids=[agent for agent, _ in EMPTY])
def test_an_empty_conversation_stays_empty(read, agent, records):
    assert read(agent, *records) == []


def test_a_stored_transcript_with_no_known_start_is_an_unknown_form(tmp_path):
    claude = Catalog({}).get("claude", {"HOME": str(tmp_path)})
    handle = Handle("session-1", "/app")
    files.write(claude.history.place_for(handle), '{"role":"user","text":"hi"}\n')
    with pytest.raises(UnknownForm):
        claude.history.turns(handle)
