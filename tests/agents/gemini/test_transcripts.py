"""Reading and writing Gemini CLI's transcripts."""

import json

import pytest
from hypothesis import given, strategies as st

from forkmux.agents.base import Claims, Handle, LaunchRequest, NewTranscript
from forkmux.agents.catalog import Catalog
from forkmux.model.conversation import Settings
from forkmux.model.errors import ForkmuxError, NotFound
from forkmux.model.turns import Action, ActionKind, Todo, Turn

ID = "0a1b2c3d-0000-4000-a000-000000000000"
HEADER = {"sessionId": ID, "projectHash": "hash", "startTime": "2026-01-01T00:00:00.000Z"}
STARTED = 1767225601.0


def message(name, kind, content, **more):
    return {
        "id": name,
        "timestamp": "2026-01-01T00:00:01.000Z",
        "type": kind,
        "content": content,
        **more,
    }


def user(name, text):
    return message(name, "user", [{"text": text}])


def exchange(name, prompt=None):
    return [user(name, prompt or name), message(f"{name}-a", "gemini", f"re {prompt or name}")]


def tool_call(name, tool, args, **response):
    """As it is logged: when it is scheduled, when it has a result, and as the model gets that."""
    call = {"id": f"{name}-call", "name": tool, "args": args, "status": "scheduled"}
    result = [{"functionResponse": {"id": call["id"], "name": tool, "response": response}}]
    done = call | {"status": "error" if "error" in response else "success", "result": result}
    return [
        message(name, "gemini", ""),
        message(name, "gemini", "", toolCalls=[call]),
        message(name, "gemini", "", toolCalls=[done]),
        message(f"{name}-result", "user", result),
    ]


def compaction(name, removed, *kept):
    return [
        user(name, "<state_snapshot>so far</state_snapshot>"),
        message(f"{name}-a", "gemini", [{"text": "Got it. Thanks for the additional context!"}]),
        *kept,
        {"$patch": {"removeIds": [key + end for key in removed for end in ("", "-a")]}},
    ]


def dump(records):
    return "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records).encode()


@pytest.fixture
def gemini(tmp_path):
    return Catalog({}).get("gemini", {"HOME": str(tmp_path)})


@pytest.fixture
def saved(gemini, tmp_path):
    def save(*records, header=True):
        handle = Handle(ID, str(tmp_path))
        path = gemini.history.locate(handle) or gemini.history.place_for(handle)
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(dump([HEADER] * header + [user("env", "<session_context>"), *records]))
        return handle

    return save


def prompts(gemini, handle):
    return [turn.prompt for turn in gemini.history.turns(handle)]


def fork(gemini, source, keep=None, note=None, cwd=None):
    cwd = cwd or source.cwd
    return Handle(
        gemini.forker.fork(source, NewTranscript(cwd, Settings(), note, lambda _: None), keep), cwd
    )


def test_a_turn_holds_text_actions_failures_and_todos_but_no_output(gemini, saved):
    failed = "Output: boom\nExit Code: 2\nProcess Group PGID: 7\n</untrusted_context>"
    todos = [{"description": "a", "status": "completed"}, {"description": "b", "status": "pending"}]
    handle = saved(
        user("p", "fix it"),
        *tool_call("t1", "run_shell_command", {"command": "make"}, output=failed),
        *tool_call("t2", "read_file", {"file_path": "log"}, output="x\nExit Code: 1"),
        *tool_call("t3", "replace", {"file_path": "a.py"}, error="no match"),
        *tool_call("t4", "write_todos", {"todos": todos}, output="ok"),
        message("i", "info", "Request cancelled."),
        message("a", "gemini", "draft"),
        message("a", "gemini", "done", tokens={"input": 10, "output": 5, "total": 99}),
        {
            "$patch": {
                "updates": [
                    {"id": "a", "content": [{"text": "hm", "thought": True}, {"text": "fixed"}]}
                ]
            }
        },
        user("m", "User has manually exited Plan Mode. Switching to Default mode."),
    )
    (turn,) = gemini.history.turns(handle)
    assert turn.steps[:3] == (
        Action(ActionKind.RUN, "run_shell_command", "make", "boom\nExit Code: 2"),
        Action(ActionKind.READ, "read_file", "log"),
        Action(ActionKind.EDIT, "replace", "a.py", "no match"),
    )
    assert (turn.prompt, turn.answer, turn.tokens, turn.started) == ("fix it", "fixed", 15, STARTED)
    assert turn.todos == (Todo("a", True), Todo("b", False))


def test_attached_files_and_hook_context_are_no_part_of_a_prompt(gemini, saved):
    parts = ["see @a", "\n--- Content from referenced files ---", "bulk", "<hook_context>x"]
    handle = saved(message("p", "user", [{"text": text} for text in parts]))
    assert prompts(gemini, handle) == ["see @a"]


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ([{"$rewindTo": "b"}, *exchange("d")], "a d"),
        ([{"$rewindTo": "unknown"}], ""),
        ([{"$set": {"messages": exchange("z")}}], "z"),
        ([user("d", "d"), {"$rewindTo": "d"}], "a b c d"),
        ([user("d", "d"), {"$patch": {"removeIds": ["d"]}}, *exchange("e")], "a b c e"),
        (
            [message("i", "info", ""), *exchange("c2", "c"), {"$patch": {"removeIds": ["i"]}}],
            "a b c c",
        ),
        ([*compaction("s", "abc", *exchange("c2", "c")), *exchange("d")], "a b c d"),
        (
            [user("x", "<session_context>again"), *compaction("s", "abc", *exchange("c2", "c"))],
            "a b c",
        ),
        ([*compaction("s", "abc", *exchange("c2", "c")), {"$rewindTo": "c2"}], "a b"),
        (
            [
                *compaction("s", "abc", *exchange("c2", "c")),
                *compaction("t", ["s", "c2"], *exchange("c3", "c")),
                *exchange("d"),
                {"$patch": {"orderIds": ["t", "t-a", "c3", "c3-a", "d", "d-a"]}},
            ],
            "a b c d",
        ),
    ],
)
def test_the_live_branch_is_read(gemini, saved, later, expected):
    handle = saved(*exchange("a"), *exchange("b"), *exchange("c"), *later)
    assert prompts(gemini, handle) == expected.split()
    for keep in range(len(expected.split()) + 1 if expected else 0):  # an empty one has no fork
        assert prompts(gemini, fork(gemini, handle, keep)) == expected.split()[:keep]


def test_a_patch_removes_and_reorders_messages(gemini, saved):
    patch = {"removeIds": ["b", "b-a"], "orderIds": ["c", "c-a", "a", "a-a"]}
    handle = saved(*exchange("a"), *exchange("b"), *exchange("c"), {"$patch": patch})
    assert prompts(gemini, handle) == ["c", "a"]


KEYS = (
    "id type content text toolCalls args result tokens $set $patch $rewindTo messages "
    "updates removeIds orderIds functionCall functionResponse response status"
)
json_values = st.recursive(
    st.none() | st.integers() | st.sampled_from(["a", "a-a", "user", "gemini", "\ud83d"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=5)
    ),
)


@given(st.lists(json_values, max_size=6))
def test_records_of_any_shape_are_survived(tmp_path_factory, records):
    path = tmp_path_factory.getbasetemp() / "any.jsonl"
    path.write_bytes(
        dump([HEADER, *exchange("a"), *records, *exchange("last \ud83d")]) + b'{"id":"ha'
    )
    turns = Catalog({}).get("gemini", {}).history.read_file(path)
    assert (turns[-1].prompt, turns[-1].answer) == ("last ?", "re last ?")


@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbf" + dump([HEADER, *exchange("a")]).replace(b"\n", b"\r\n"),
        json.dumps(HEADER | {"messages": exchange("a")}, indent=2).encode(),
        b"".join(json.dumps(record).encode() + b"\n" for record in [HEADER, *exchange("a")]),
    ],
)
def test_a_file_is_read_however_it_was_saved(gemini, tmp_path, data):
    (path := tmp_path / "saved").write_bytes(data)
    assert [(turn.prompt, turn.answer) for turn in gemini.history.read_file(path)] == [
        ("a", "re a")
    ]


def test_another_format_is_not_taken_for_a_transcript(gemini, saved, tmp_path):
    (path := tmp_path / "other").write_bytes(dump([{"sessionId": ID, "type": "user", "id": "x"}]))
    assert gemini.history.read_file(path) is None
    with pytest.raises(ForkmuxError) as caught:
        gemini.history.turns(saved({"format": 2}, header=False))
    assert "doctor --selftest" in caught.value.hint


@pytest.mark.parametrize("name", ["a.b c", "日本語", "x" * 200])
def test_a_fork_elsewhere_has_only_its_own_id_and_hides_its_note(gemini, saved, tmp_path, name):
    (tmp_path / name).mkdir()
    (link := tmp_path / "link").symlink_to(name)
    source = saved(*exchange("p", "/etc/hosts is odd"), {"$set": {"sessionId": ID}})
    before = gemini.history.require(source).read_bytes()
    new = fork(gemini, source, note="You work elsewhere.", cwd=str(link))
    written = gemini.history.require(new).read_text()
    assert ID not in written
    assert "You work elsewhere." in written
    assert '"\u2060/etc/hosts' in written  # or resuming would leave it out
    assert gemini.history.turns(new) == gemini.history.turns(source)
    assert gemini.history.find(new.id) == Handle(new.id, str(tmp_path / name))
    assert gemini.history.require(source).read_bytes() == before


@pytest.mark.parametrize("records", [[], [user("p", "failed"), {"$rewindTo": "p"}]])
def test_an_empty_conversation_has_no_history_to_fork(gemini, saved, records):
    with pytest.raises(NotFound):
        fork(gemini, saved(*records))


def launched(gemini, handle):
    claimed, request = [], LaunchRequest(*handle, Settings(), prompt="hello")
    request = gemini.launcher.prepare(request, Claims(claimed.append, claimed.append))
    launch = gemini.launcher.launch(request)
    assert claimed == ([] if request.id in (None, handle.id) else [request.id])
    return launch.argv[-1].removesuffix(f"={launch.id}"), handle._replace(id=launch.id)


def test_only_a_conversation_with_messages_is_resumed(gemini, saved):
    source = saved(*exchange("a"))
    whole, empty = fork(gemini, source), fork(gemini, source, keep=0)
    noted = fork(gemini, source, keep=0, note="you are the fork")
    assert launched(gemini, whole) == ("--resume", whole)
    assert launched(gemini, noted) == ("--resume", noted)
    flag, opened = launched(gemini, empty)
    assert flag == "--session-id"
    assert opened != empty
    assert gemini.history.has(empty)
    gemini.archive.delete(whole)
    with pytest.raises(NotFound):
        launched(gemini, whole)


@pytest.mark.parametrize(
    "lines",
    [
        [HEADER | {"messages": exchange("a")}],
        [HEADER, {"$set": {"lastUpdated": "2026-01-01T00:00:02Z", "messages": exchange("a")}}],
        [HEADER, *(dict(reversed(record.items())) for record in exchange("a"))],
        [HEADER, user("a", "a")],
    ],
    ids=["in the header", "behind a date", "keys reversed", "killed before the answer"],
)
@pytest.mark.parametrize("separators", [(",", ":"), (", ", ": ")])
def test_whatever_the_reader_finds_a_turn_in_is_resumed(gemini, saved, lines, separators):
    handle = saved()
    text = "".join(json.dumps(line, separators=separators) + "\n" for line in lines)
    (path := gemini.history.require(handle)).write_text(text)
    assert launched(gemini, handle) == ("--resume", handle)
    assert path.read_text() == text


def test_a_form_that_is_not_known_is_neither_opened_nor_deleted(gemini, saved):
    handle = saved()
    (path := gemini.history.require(handle)).write_text(text := '{"v":2,"says":"hello"}\n')
    with pytest.raises(ForkmuxError, match="form"):
        launched(gemini, handle)
    assert path.read_text() == text


def test_a_prompt_that_was_taken_back_goes_on_under_a_new_id(gemini, saved):
    handle = saved(user("p", "a long task"), {"$rewindTo": "p"})
    flag, opened = launched(gemini, handle)
    assert flag == "--resume"
    assert opened != handle
    assert prompts(gemini, handle) == prompts(gemini, opened) == ["a long task"]


def test_imported_turns_keep_their_roles(gemini, tmp_path):
    turns = [Turn("? what", ("that",), STARTED, STARTED), Turn("unanswered", (), STARTED, STARTED)]
    new = gemini.writer.create(
        turns, NewTranscript(str(tmp_path), Settings(), "a note", lambda _: None)
    )
    read = gemini.history.turns(Handle(new, str(tmp_path)))
    assert [turn[:3] for turn in read] == [turn[:3] for turn in turns]


def test_a_restored_conversation_is_whole_and_too_new_to_be_cleaned_out(gemini, saved, tmp_path):
    handle = saved(
        *exchange("a"), {"$set": {"lastUpdated": "2020-01-01T00:00:00.000Z"}}, header=False
    )
    gemini.archive.export(handle, tmp_path)
    gemini.archive.delete(handle)
    assert not gemini.history.has(handle)
    gemini.archive.restore(handle, tmp_path)
    first, *_, last = map(json.loads, gemini.history.require(handle).read_bytes().splitlines())
    assert prompts(gemini, handle) == ["a"]
    assert first["sessionId"] == ID
    assert last["$set"]["lastUpdated"] >= first["startTime"]
