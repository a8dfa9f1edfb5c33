"""Reading and copying OpenCode's messages."""

import io
import json
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given, strategies as st

from forkmux.agents.base import Handle, NewTranscript
from forkmux.agents.catalog import Catalog
from forkmux.agents.opencode import exports, history
from forkmux.agents.opencode.copies import Copy
from forkmux.agents.opencode.history import Message
from forkmux.model.conversation import Settings
from forkmux.model.errors import ForkmuxError
from forkmux.model.turns import Action, ActionKind, Todo

SESSION = {"id": "ses_source", "directory": "/work"}
MODEL = {"providerID": "p", "modelID": "m", "variant": "high"}


def text(words, **more):
    return {"type": "text", "text": words, **more}


def tool(name, given, status="completed", **state):
    return {"type": "tool", "tool": name, "state": {"status": status, "input": given, **state}}


def user(*parts):
    return {"role": "user", "agent": "build", "model": MODEL}, parts


def assistant(*parts, **info):
    return {"role": "assistant", "tokens": {"input": 3, "output": 2}, **info}, parts


def conversation(*pairs):
    messages, parent = [], None
    for number, (info, parts) in enumerate(pairs):
        moment = 1000 * (number + 1)
        info = {"id": f"msg_{number}", "time": {"created": moment, "completed": moment + 5}, **info}
        if info["role"] == "user":
            parent = info["id"]
        else:
            info["parentID"] = parent
        numbered = [{"id": f"prt_{number}_{index}", **part} for index, part in enumerate(parts)]
        messages.append(Message(info, numbered))
    return messages


def as_export(messages, **options):
    items = [message._asdict() for message in messages]
    return json.dumps({"info": SESSION, "messages": items}, **options)


def forked(messages, keep=None, settings=None, note=None):
    seed = NewTranscript("/work", settings or Settings(), note, print)
    return list(Copy("t", seed).forked(SESSION, messages, keep))


WORK = conversation(
    user(text("fix it"), text("the file's contents", synthetic=True)),
    assistant(
        {"type": "reasoning", "text": "hmm"},
        tool("read", {"filePath": "/work/a.py"}, output='é \\ "x" 🙂\n' * 3000),
        tool("bash", {"command": "make"}, output="noise " * 3000 + "boom", metadata={"exit": 2}),
        tool("apply_patch", {"patchText": "*** Update File: a.py\n+x\n*** Add File: b.py\n+y"}),
        tool("todowrite", {"todos": [{"content": "ship", "status": "pending"}]}),
        tool("grep", {"pattern": "x"}, "error", error="no such folder"),
    ),
    assistant(text("Fixed 漢字.")),
    user(text("The following tool was executed by the user", synthetic=True)),
    assistant(tool("bash", {"command": "ls"})),
    user(text("too long")),
    user({"type": "compaction", "auto": True, "overflow": True, "tail_start_id": "msg_3"}),
    assistant(text("A summary."), summary=True, finish="stop"),
    user(text("too long")),
    assistant(text("Short now.")),
    user({"type": "file", "filename": "shot.png"}),
)


def test_turns_hold_what_was_said_and_done_and_nothing_that_opencode_put_in():
    first, second, third = history.turns(SESSION, WORK)
    assert first.prompt == "fix it"
    assert first.steps == (
        Action(ActionKind.READ, "read", "/work/a.py"),
        Action(ActionKind.RUN, "bash", "make", ("noise " * 99 + "boom\nexit code 2")[-400:]),
        Action(ActionKind.EDIT, "apply_patch", "a.py"),
        Action(ActionKind.EDIT, "apply_patch", "b.py"),
        Action(ActionKind.OTHER, "grep", '{"pattern": "x"}', "no such folder"),
        "Fixed 漢字.",
        Action(ActionKind.RUN, "bash", "ls"),
    )
    assert (first.started, first.ended, first.tokens) == (1, 5.005, 15)
    assert first.todos == (Todo("ship", False),)
    assert (second.prompt, second.steps) == ("too long", ("Short now.",))
    assert (third.prompt, third.steps, third.started) == ("[shot.png]", (), 11)


def test_a_revert_can_end_inside_a_message():
    session = {"revert": {"messageID": "msg_1", "partID": "prt_1_2"}}
    (turn,) = history.turns(session, WORK)
    assert turn.steps == (Action(ActionKind.READ, "read", "/work/a.py"),)


@pytest.mark.parametrize("piece", [64, 20_000, 1 << 20])
@pytest.mark.parametrize(
    "save",
    [
        lambda: as_export(WORK, indent=2, ensure_ascii=False),
        lambda: as_export(WORK, separators=(",", ":")),
        lambda: as_export(WORK, indent="\t", sort_keys=True),
        lambda: "\ufeff" + as_export(WORK, indent=2).replace("\n", "\r\n"),
        lambda: "Exporting session: ses_source\n" + as_export(WORK, indent=2),
    ],
)
def test_an_export_reads_the_same_however_it_was_saved(save, piece, tmp_path, monkeypatch):
    monkeypatch.setattr(exports, "_PIECE", piece)
    (path := tmp_path / "export.json").write_bytes(save().encode())
    assert exports.read(path) == history.turns(SESSION, WORK)


def test_an_export_cut_anywhere_gives_its_whole_messages(tmp_path):
    messages = conversation(
        user(text("a 🙂")), assistant(text("b"), summary=False), user(text("c"))
    )
    whole = as_export(messages, indent=1).encode()
    starts = [history.turns(SESSION, messages[:count]) for count in range(4)]
    seen = set()
    for size in range(whole.index(b"[") + 1, len(whole)):
        (path := tmp_path / "cut.json").write_bytes(whole[:size])
        seen.add(starts.index(exports.read(path)))
    assert seen == {0, 1, 2, 3}


def test_a_damaged_export_is_an_error_and_another_file_is_no_export(tmp_path):
    (path := tmp_path / "file").write_text(as_export(WORK).replace('"too long"', "too long"))
    with pytest.raises(ForkmuxError, match="damaged"):
        exports.read(path)
    for other in ("", '{"info": {"title": "An API"}, "paths": {}}', '{"info": {oops' + " " * 99):
        path.write_text(other)
        assert exports.read(path) is None


def test_what_is_written_reads_back(tmp_path):
    assert exports.write(file := io.BytesIO(), SESSION, WORK) == len(WORK)
    assert json.loads(file.getvalue()) == json.loads(as_export(WORK))


@given(st.integers(0, 3))
def test_a_fork_keeps_whole_turns_under_new_ids_that_ascend(keep):
    copy = forked(WORK, keep)
    copied, original = history.turns({}, copy), history.turns(SESSION, WORK)[:keep]
    unnamed = {"id": "", "event_id": None}
    assert [t._replace(**unnamed) for t in copied] == [t._replace(**unnamed) for t in original]
    ids = [message.info["id"] for message in copy]
    parts = [part["id"] for message in copy for part in message.parts]
    assert ids == sorted(set(ids))
    assert parts == sorted(set(parts))
    assert not any(old in json.dumps(copy) for old in ('"msg_0"', '"msg_3"', '"prt_0_0"'))


def test_a_fork_has_nothing_under_way():
    running = tool("bash", {"command": "child x"}, "running", time={"start": 7})
    messages = conversation(
        user({"type": "compaction"}),
        assistant(text("half a summ"), summary=True, time={"created": 1}),
        user(text("go")),
        assistant(running, time={"created": 3}),
    )
    _, summary, _, call = forked(messages)
    assert "finish" not in summary.info
    assert call.info["time"]["completed"]
    assert call.parts[0]["state"]["status"] == "error"
    assert messages[3].parts[0]["state"]["status"] == "running"


@pytest.mark.parametrize("note", [None, "You work in /elsewhere."])
def test_a_resume_finds_the_forks_model_and_agent_in_the_last_user_message(note):
    def last(settings):
        return [m.info for m in forked(WORK, 1, settings, note) if m.from_user][-1]

    assert last(Settings("p/m"))["model"] == MODEL
    changed = last(Settings("q/deep/n", mode=("--agent=plan",)))
    assert (changed["agent"], changed["model"]["modelID"]) == ("plan", "deep/n")


def test_a_database_of_another_shape_is_an_error_that_points_to_the_selftest(tmp_path):
    path = tmp_path / "odd ?#% name.db"
    with closing(sqlite3.connect(path)) as database:
        database.executescript("CREATE TABLE session (id); INSERT INTO session VALUES ('ses_a')")
    opencode = Catalog({}).get("opencode", {"OPENCODE_DB": str(path)})
    for read in (opencode.history.has, opencode.history.turns):
        with pytest.raises(ForkmuxError) as failure:
            read(Handle("ses_a", "/"))
        assert "--selftest" in failure.value.hint
