"""Reading, copying and keeping Claude Code's transcripts."""

import json
import os
import time

import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from forkmux.agents.base import Handle, NewTranscript
from forkmux.agents.catalog import Catalog
from forkmux.agents.claude.inheritance import Parent
from forkmux.agents.claude.transcript import SUMMARY_PROMPT
from forkmux.agents.kit import records
from forkmux.agents.kit.reading import FAILURE_LIMIT
from forkmux.model.conversation import Permission, Settings
from forkmux.model.errors import ForkmuxError, NotFound
from forkmux.model.turns import Action, ActionKind, Todo, Turn, Usage

PARENT = Handle("11111111-1111-4111-a111-111111111111", "/work/app")


class Transcript:
    """Writes records with their keys in Claude Code's order. Each method returns the uuid."""

    def __init__(self, claude):
        self.path = claude.history.place_for(PARENT)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_bytes(b"")
        self.last, self.count = None, 0

    def raw(self, data):
        with self.path.open("ab") as file:
            file.write(data)

    def add(self, kind, body, **rest):
        self.count += 1
        head = {"parentUuid": self.last, "isSidechain": False, "type": kind, **body}
        self.last = f"uuid-{self.count}"
        tail = {"uuid": self.last, "timestamp": records.timestamp(1000 + self.count), **rest}
        self.raw(records.line({**head, **tail, "cwd": PARENT.cwd, "sessionId": PARENT.id}))
        return self.last

    def user(self, content, **rest):
        return self.add("user", {"message": {"role": "user", "content": content}}, **rest)

    def assistant(self, block, **message):
        message = {"id": f"m{self.count}", "role": "assistant", "content": [block], **message}
        return self.add("assistant", {"message": message})

    def attach(self, kind, **fields):
        return self.add("attachment", {"attachment": {"type": kind, **fields}})

    def call(self, call_id, tool, given, **message):
        block = {"type": "tool_use", "id": call_id, "name": tool, "input": given}
        return self.assistant(block, **message)

    def result(self, call_id, output, failed=False):
        block = {"tool_use_id": call_id, "type": "tool_result", "content": output}
        return self.user([block | {"is_error": failed}], toolUseResult={"uuid": "other"})

    def turn(self, prompt, **rest):
        self.user(prompt, **rest)
        return self.assistant({"type": "text", "text": f"re {prompt}"})

    def compact(self):
        before, self.last = self.last, None
        self.add("system", {"subtype": "compact_boundary"}, logicalParentUuid=before)
        self.user("the summary", isCompactSummary=True)


@pytest.fixture
def claude(tmp_path):
    return Catalog({}).get("claude", {"CLAUDE_CONFIG_DIR": str(tmp_path / "account")})


@pytest.fixture
def transcript(claude):
    return Transcript(claude)


def prompts(claude, handle=PARENT):
    return [turn.prompt for turn in claude.history.turns(handle)]


def fork(claude, keep=None, note=None, cwd=PARENT.cwd):
    return Handle(
        claude.forker.fork(PARENT, NewTranscript(cwd, Settings(), note, lambda _: None), keep), cwd
    )


def test_a_turn_has_its_words_actions_failures_times_and_tokens(claude, transcript):
    usage = {"input_tokens": 7, "cache_read_input_tokens": 100, "output_tokens": 3}
    transcript.user("fix it")
    transcript.assistant({"type": "thinking", "thinking": "hidden"}, id="m", usage=usage)
    first = transcript.call("a", "Bash", {"command": "make"}, id="m", usage=usage)
    transcript.call("b", "Edit", {"file_path": "x.py"}, id="m", usage=usage)
    transcript.result("b", 'prints "is_error":true}]},"uuid":"fake"')
    transcript.last = first  # a parallel call's result hangs off its own call
    transcript.result("a", "noise " * 500 + "Error 2", failed=True)
    transcript.assistant({"type": "text", "text": "Done."})

    failure = ("noise " * 500 + "Error 2")[-FAILURE_LIMIT:]
    steps = (
        Action(ActionKind.RUN, "Bash", "make", failure),
        Action(ActionKind.EDIT, "Edit", "x.py"),
        "Done.",
    )
    used = (Usage(None, input=7, output=3, cache_read=100),)
    assert claude.history.turns(PARENT) == [Turn("fix it", steps, 1001, 1007, "uuid-1", used, 110)]


def test_only_the_users_own_words_are_prompts(claude, transcript):
    reminder = {"type": "text", "text": "<system-reminder>psst</system-reminder>"}
    transcript.user([reminder, {"type": "text", "text": "typed"}])
    transcript.user("injected", isMeta=True)
    transcript.user("<command-name>/model</command-name>")
    transcript.user("<local-command-stdout>Set model</local-command-stdout>")
    transcript.user([{"type": "text", "text": "[Request interrupted by user]"}])
    transcript.user("<task-notification>done</task-notification>")
    transcript.attach("queued_command", prompt="<task-notification>done</task-notification>")
    transcript.attach("queued_command", prompt="typed during the turn")
    transcript.user(
        "<command-message>review</command-message>\n<command-name>/review</command-name>\n"
        "<command-args>the diff</command-args>"
    )
    transcript.user('\n\n<pasted_content id="7b">\na\n\tb\n</pasted_content id="7b">\n')
    transcript.user([{"type": "image"}])
    transcript.user("a subagent's task", isSidechain=True)
    expected = ["typed", "typed during the turn", "/review the diff", "a\n\tb", "[image]"]
    assert prompts(claude) == expected


def test_to_dos_follow_both_kinds_of_tool(claude, transcript):
    transcript.user("plan")
    transcript.call("a", "TodoWrite", {"todos": [{"content": "old", "status": "completed"}]})
    transcript.user("again")
    transcript.call("b", "TodoWrite", {"todos": []})
    for subject in ("one", "two", "three"):
        transcript.call(subject, "TaskCreate", {"subject": subject})
    transcript.user("go on")
    transcript.call("c", "TaskUpdate", {"taskId": "1", "status": "completed"})
    transcript.call("d", "TaskUpdate", {"taskId": "2", "status": "deleted"})
    transcript.turn("chat")
    first, _, third, fourth = (turn.todos for turn in claude.history.turns(PARENT))
    assert first == (Todo("old", True),)
    assert third == (Todo("one", True), Todo("three", False))
    assert fourth is None


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(["turn", "turn", "tool", "compact", 0, 1, 2]), max_size=12))
def test_turns_and_forks_follow_the_live_branch_through_rewinds_and_compactions(claude, script):
    transcript, live = Transcript(claude), []
    for number, step in enumerate(["turn", *script]):
        if step == "compact":
            transcript.compact()
            continue
        if isinstance(step, int) and step < len(live):
            transcript.last, live = live[step][1], live[:step]
        live.append((f"prompt {number}", transcript.last))
        transcript.turn(f"prompt {number}")
        if step == "tool":
            transcript.call(f"call{number}", "Read", {"file_path": "x"})
            transcript.result(f"call{number}", "text")
    expected = [prompt for prompt, _ in live]
    assert prompts(claude) == expected
    for keep in range(len(live) + 1):
        assert prompts(claude, fork(claude, keep, "a note")) == expected[:keep]


def test_a_transcript_that_starts_at_a_compaction_keeps_its_summary(claude, transcript):
    transcript.last = "in-another-file"
    transcript.compact()
    transcript.turn("next")
    found = [(turn.prompt, turn.answer) for turn in claude.history.turns(PARENT)]
    assert found == [(SUMMARY_PROMPT, "the summary"), ("next", "re next")]


def test_damage_and_unknown_records_are_ordinary(claude, transcript):
    transcript.turn("cut \ud83d")
    transcript.add("hologram", {"message": 7})
    transcript.raw(b'\n[1]\n\xff\xfe\n{"type":"api-request-blob","message":{"role":"user"}}\n')
    transcript.add("assistant", {"message": {"content": [None, {"type": "tool_use"}]}})
    transcript.turn("second")
    transcript.raw(b'{"parentUuid":"uuid-6","type":"user","message":{"content":"hal')
    assert prompts(claude) == prompts(claude, fork(claude, note="note")) == ["cut ?", "second"]


@pytest.mark.parametrize(
    "resave",
    [
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.rstrip(),
        lambda data: b"\n".join(
            json.dumps(json.loads(line), sort_keys=True).encode() for line in data.splitlines()
        ),
    ],
    ids=["BOM", "CRLF", "no final newline", "reformatted"],
)
def test_a_transcript_saved_by_another_program_reads_and_forks_the_same(claude, transcript, resave):
    transcript.user("one")
    transcript.call("a", "Bash", {"command": "ls"})
    transcript.result("a", "x")
    transcript.turn("two")
    before = claude.history.turns(PARENT)
    transcript.path.write_bytes(resave(transcript.path.read_bytes()))
    assert claude.history.turns(PARENT) == claude.history.turns(fork(claude, note="note")) == before


def test_another_agents_file_is_not_claimed(claude, tmp_path):
    path = tmp_path / "other.jsonl"
    path.write_text('{"type":"user","message":{"role":"user","content":"parentUuid"}}\n')
    assert claude.history.read_file(path) is None


def test_a_fork_closes_pending_calls_and_takes_nothing_that_is_the_parents_alone(
    claude, transcript
):
    transcript.user(f"my id is {PARENT.id}")
    transcript.raw(records.line({"type": "custom-title", "customTitle": "The parent"}))
    transcript.raw(records.line({"type": "queue-operation", "content": "for the parent"}))
    for call in "abc":
        transcript.call(call, "Bash", {"command": "child task"}, id="one message")
    transcript.result("b", "finished")
    before = transcript.path.read_bytes()

    new = fork(claude, cwd="/work/other")

    copy = [json.loads(line) for line in claude.history.place_for(new).read_text().splitlines()]
    assert {record["type"] for record in copy} == {"user", "assistant"}
    assert {record["sessionId"] for record in copy} == {new.id}
    assert [record["message"]["content"][0]["tool_use_id"] for record in copy[-3:]] == list("bac")
    assert prompts(claude, new) == [f"my id is {PARENT.id}"]
    assert transcript.path.read_bytes() == before


def test_a_fork_into_another_folder_is_listed_under_that_folder(claude, transcript):
    transcript.turn("one")
    new = fork(claude, note="You moved.", cwd="/work/other")
    assert {stored.handle for stored in claude.history.stored()} == {PARENT, new}
    assert claude.history.find(new.id) == new
    assert claude.history.find("*") is None


def test_no_history_and_a_changed_format_are_told_apart(claude, transcript):
    transcript.raw(b'{"type":"mode","mode":"normal"}\n')
    with pytest.raises(NotFound):
        fork(claude)
    transcript.raw(b'{"kind":"said","role":"user","text":"hello"}\n')
    with pytest.raises(ForkmuxError) as caught:
        fork(claude)
    assert "doctor --selftest" in caught.value.hint
    assert list(transcript.path.parent.iterdir()) == [transcript.path]


def test_delete_and_restore_take_all_its_files_and_no_others(claude, transcript, tmp_path):
    def everything():
        return {path: path.read_bytes() for path in claude.home.rglob("*") if path.is_file()}

    transcript.turn("one")
    sibling = claude.history.place_for(fork(claude))
    for folder in (
        transcript.path.with_suffix("") / "subagents",
        claude.home / "tasks" / PARENT.id,
    ):
        folder.mkdir(parents=True)
        (folder / "file").write_text("kept")
    os.utime(transcript.path, (0, 0))
    before, start = everything(), time.time()

    claude.archive.export(PARENT, tmp_path)
    claude.archive.delete(PARENT)
    assert list(everything()) == [sibling]
    claude.archive.restore(PARENT, tmp_path)
    assert everything() == before
    # Or Claude Code would clean it out again.
    assert transcript.path.stat().st_mtime > start - 60


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ({"status": "busy"}, Permission.BYPASS),
        ({"status": "idle"}, Permission.ASK),
        ({"status": "busy", "startedAt": 2000 * 1000}, Permission.READ_ONLY),
    ],
    ids=["this turn's mode", "Shift+Tab may have come since", "the record is its parent's"],
)
def test_an_unseen_mode_is_never_taken_for_a_wider_one(claude, transcript, entry, expected):
    transcript.turn("one", permissionMode="bypassPermissions")
    parent = Parent(claude.home, transcript.path, ["--permission-mode", "plan"], entry)
    assert parent.recorded_mode(running=True).permission is expected


def test_plan_mode_that_the_model_entered_counts_until_it_ends(claude, transcript):
    transcript.turn("one", permissionMode="acceptEdits")
    transcript.attach("plan_mode")
    assert claude.settings.current(PARENT, None).permission is Permission.READ_ONLY
    transcript.attach("plan_mode_exit")
    assert claude.settings.current(PARENT, None).permission is Permission.EDIT


@pytest.mark.parametrize(
    ("printed", "started", "options"),
    [
        ("Set effort level to max (this session only): Deepest", 0, ("--effort=max",)),
        ("Set model to `Opus` for this session only with `xhigh` effort", 0, ("--effort=xhigh",)),
        ("Effort level set to auto", 0, ()),
        ("Set model to `Opus`", 0, ("--effort=high",)),
        ("Set effort level to max (this session only): Deepest", 2000, ("--effort=low",)),
    ],
    ids=["/effort", "/model", "auto", "only the model", "before this process"],
)
def test_the_last_effort_that_was_chosen_replaces_the_flag(
    claude, transcript, printed, started, options
):
    for text in ("Set effort level to high", printed):
        transcript.user(f"<local-command-stdout>{text}</local-command-stdout>")
    parent = Parent(claude.home, transcript.path, ["--effort=low"], {"startedAt": started * 1000})
    assert parent.options("/").options == options
