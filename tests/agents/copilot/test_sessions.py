"""Copilot CLI's transcripts, screen, modes and login, without the program."""

import json
import sqlite3
from contextlib import closing

import pytest

from forkmux.agents.base import Claims, Handle, LaunchRequest, NewTranscript
from forkmux.agents.catalog import Catalog
from forkmux.agents.copilot import arguments, events, screen
from forkmux.agents.copilot.sessions import event
from forkmux.agents.copilot.words import guarded, unguarded
from forkmux.agents.kit import records
from forkmux.model import ForkmuxError, NotFound, UnknownForm
from forkmux.model.conversation import Permission, Settings
from forkmux.model.forkmux_words import JOINER
from forkmux.model.providers import Provider
from forkmux.model.turns import REFUSED, Action, ActionKind, Decided, Decision, ErrorKind, Usage
from forkmux.system import files

PARENT = Handle("parent", "/proj")
START = event("session.start", {"sessionId": "parent", "version": 1, "context": {"cwd": "/proj"}})
ALLOW_ALL = event("session.permissions_changed", {"allowAllPermissionMode": "on"})
RULE = "─" * 30


def said(text, **more):
    return event("user.message", {"content": text, **more})


def answered(text, **calls):
    made = [{"toolCallId": n, "name": n, "arguments": given} for n, given in calls.items()]
    return event("assistant.message", {"content": text, "toolRequests": made})


def ended(call, **more):
    return event("tool.execution_complete", {"toolCallId": call, "success": True, **more})


def decided(call, **result):
    return event("permission.completed", {"toolCallId": call, "result": result})


def spent():
    used = {"model": "m", "inputTokens": 100, "cacheReadTokens": 30, "outputTokens": 5}
    return event("session.usage_record", {"usage": used})


@pytest.fixture
def copilot(tmp_path):
    return Catalog({}).get("copilot", {"HOME": str(tmp_path)})


@pytest.fixture
def save(copilot):
    def write(*more):
        path = copilot.history.place_for(PARENT)
        files.write(path, b"".join(map(records.line, [START, *more])))
        return path

    return write


def fork(copilot, keep=None):
    new = NewTranscript("/worktree", Settings(), None, lambda _: None)
    return copilot.history.require(Handle(copilot.forker.fork(PARENT, new, keep), "/worktree"))


def test_a_turn_has_its_calls_decisions_and_tokens_and_none_of_a_subagents_words(save):
    helper = {"agentId": "helper"}
    form = {"responseKind": "ask_user", "message": "Which?", "content": {"fruit": "plum"}}
    patch = "*** Begin Patch\n*** Update File: a.py\n*** Add File: b.py\n*** End Patch"
    path = save(
        said("go"),
        spent(),
        answered("First this.", bash={"command": "make"}, edit={"path": "x"}, apply_patch=patch),
        ended("bash", shellExecution={"exitCode": 2}, result={"content": "no rule\n"}),
        decided("edit", kind="denied-interactively-by-user", feedback="not x"),
        ended("edit", success=False, error={"message": "rejected"}),
        event("human_response.recorded", {"response": form}),
        *(one | helper for one in (said("a job"), spent(), answered("its report"))),
        said("a notice", source="system"),
        said("", isAutopilotContinuation=True),
        said("mind the fig", delivery="steering"),
        answered("Done."),
        said("and this", delivery="queued"),
    )
    first, second = events.read(path)
    assert first.steps == (
        "First this.",
        Action(ActionKind.RUN, "bash", "make", "no rule"),
        Action(ActionKind.EDIT, "edit", "x", REFUSED),
        Action(ActionKind.EDIT, "apply_patch", "a.py"),
        Action(ActionKind.EDIT, "apply_patch", "b.py"),
        Decision(Decided.REFUSAL, "edit x", "not x"),
        Decision(Decided.ANSWER, "Which?", "plum"),
        Decision(Decided.REMARK, words="mind the fig"),
        "Done.",
    )
    assert first.usage == (Usage("m", 140, 10, 60),)
    assert second.prompt == "and this"


@pytest.mark.parametrize(
    ("error", "kind"),
    [
        ({"errorType": "quota", "statusCode": 402}, ErrorKind.USAGE_LIMIT),
        ({"errorCode": "user_weekly_rate_limited", "statusCode": 429}, ErrorKind.USAGE_LIMIT),
        ({"message": "429 The usage limit has been reached"}, ErrorKind.USAGE_LIMIT),
        ({"message": "You've hit your session rate limit."}, ErrorKind.USAGE_LIMIT),
        ({"errorCode": "user_global_rate_limited", "statusCode": 429}, ErrorKind.RATE_LIMIT),
    ],
)
def test_a_spent_quota_is_told_from_a_throttle(save, error, kind):
    assert events.read(save(said("go"), event("session.error", error)))[0].error.kind == kind


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: b"\n" + data.replace(b"\n", b"\r\n\r\n"),
        lambda data: data.rstrip(),
        lambda data: data + b'{"type":"user.message","data":{"con',
        lambda data: (
            data + b'[1]\n{"type":[],"data":7}\n{"type":"assistant.message","data":null}\n'
        ),
        lambda data: b"\n".join(json.dumps(json.loads(one)).encode() for one in data.splitlines()),
    ],
)
def test_an_odd_file_is_read_and_forked_like_a_clean_one(copilot, save, damage):
    path = save(said("go 漢"), answered("Done."))
    path.write_bytes(damage(path.read_bytes()))
    assert [stored.handle for stored in copilot.history.stored()] == [PARENT]
    assert copilot.settings.current(PARENT, None).permission is Permission.ASK
    for read in (path, fork(copilot)):
        assert [(turn.prompt, turn.answer) for turn in events.read(read)] == [("go 漢", "Done.")]


def test_a_file_of_another_form_is_named(copilot, save):
    path = save()
    for start in ({"role": "user"}, event("session.start", {"version": 2})):
        path.write_bytes(records.line(start))
        with pytest.raises(UnknownForm, match=r"events\.jsonl"):
            copilot.history.turns(PARENT)
    path.write_bytes(b"")
    with pytest.raises(ForkmuxError, match="does not start as"):
        fork(copilot)


def test_an_id_cannot_name_another_folder(copilot, save):
    path = save()
    for name in ("", "..", "../session-state/parent"):
        copilot.archive.delete(Handle(name, "/"))
        with pytest.raises(NotFound):
            copilot.history.turns(Handle(name, "/"))
    assert path.exists()


def test_a_session_is_listed_in_the_folder_that_it_last_ran_in(copilot, save):
    save(event("session.resume", {"context": {"cwd": "/moved"}}))
    assert copilot.history.find("parent") == Handle("parent", "/moved")


def test_a_fork_has_its_own_files_and_none_of_its_parents_jobs_or_grants(copilot, save):
    path = save(
        ALLOW_ALL,
        said("one"),
        event("session.schedule_created", {"id": 1, "prompt": "again"}),
        answered("", view={"path": "/x"}, edit={"path": "y"}),
        decided("view", kind="approved-for-session"),
        decided("edit", kind="cancelled"),
        ended("view"),
        said("two"),
        answered("", bash={"command": "sleep 9"}),
    )
    path.with_name("plan.md").write_text("the plan")
    with closing(sqlite3.connect(path.with_name("session.db"))) as todos:
        todos.execute("CREATE TABLE todos AS SELECT 'pick it'")

    own = fork(copilot)
    text = own.read_text()
    assert ("schedule_created" in text, "permissions_changed" in text) == (False, False)
    assert ("approved-for-session" in text, "stay with the original" in text) == (False, True)
    assert events.latest(own, "tool.execution_complete")["data"]["toolCallId"] == "bash"
    assert (own.with_name("plan.md").read_text(), str(own.parent) in text) == ("the plan", True)
    with closing(sqlite3.connect(own.with_name("session.db"))) as todos:
        assert todos.execute("SELECT * FROM todos").fetchall() == [("pick it",)]

    earlier = fork(copilot, keep=1)
    assert [turn.steps for turn in events.read(earlier)] == [events.read(path)[0].steps]


def test_a_session_that_was_left_on_allow_all_is_resumed_no_wider_than_asked(copilot, save):
    save(said("go"), ALLOW_ALL)
    assert copilot.settings.current(PARENT, None).permission is Permission.BYPASS
    request = LaunchRequest("parent", "/proj", Settings(permission=Permission.ASK))
    copilot.launcher.prepare(request, Claims(print, print))
    assert copilot.settings.current(PARENT, None).permission is Permission.ASK


def test_a_session_that_was_left_on_assisted_is_resumed_asking(copilot, save):
    path = save(event("session.permissions_changed", {"allowAllPermissionMode": "auto"}))
    request = LaunchRequest("parent", "/proj", Settings(permission=Permission.ASK))
    copilot.launcher.prepare(request, Claims(print, print))
    change = events.latest(path, "session.permissions_changed")
    assert change["data"]["allowAllPermissionMode"] == "off"


def test_a_fork_is_not_open_to_remote_control(copilot, save):
    start = START | {"data": START["data"] | {"remoteSteerable": True, "reasoningEffort": "low"}}
    files.write(save(), records.line(start) + records.line(said("go")))
    new = NewTranscript("/proj", Settings("one"), None, lambda _: None)
    own = Handle(copilot.writer.fork(PARENT, new, None), "/proj")
    header = events.header(copilot.history.place_for(own))
    assert (header["reasoningEffort"], "remoteSteerable" in header) == ("low", False)


def test_a_fork_keeps_its_parents_sandbox_even_if_it_is_narrowed(copilot):
    parents = arguments._repeating(arguments.FLAGS.parse(["--sandbox", "--add-dir", "/a"]), "/")
    assert copilot.rules.narrowed(parents, Permission.ASK).options == ("--sandbox",)


def test_a_command_of_claude_codes_is_marked_as_a_skill_is(tmp_path):
    files.write(tmp_path / ".claude/commands/ship.md", "Push it")
    assert guarded("see /ship, /shop", str(tmp_path), tmp_path) == f"see /{JOINER}ship, /shop"


def test_two_lists_of_available_tools_leave_what_is_on_both(copilot):
    own = Settings(options=("--available-tools=view,bash", "--allow-tool=shell"))
    other = Settings(options=("--available-tools=view", "--deny-url=a.example"))
    limited = copilot.rules.with_limits_of(copilot.rules.narrowed(own, Permission.ASK), other)
    assert limited.options == ("--available-tools=view", "--deny-url=a.example")


def box(*lines, footer=" Interactive · Manual Approval", left=""):
    return "\n".join(left + row for row in ("❯ an old prompt", RULE, *lines, RULE, footer)) + "\n\n"


@pytest.mark.parametrize(
    ("shown", "draft", "is_working"),
    [
        (box("❯"), "", False),
        (box("❯ one", "  two", footer=" ◎ Working esc esc interrupt"), "one\ntwo", True),
        (box("❯ ● Working", f"  {RULE}"), f"● Working\n{RULE}", False),
        (box("! ls"), None, False),
        (box("❯ one", left=" a session │"), "one", False),
        (box("❯", left="  │", footer=" → focus timeline"), None, False),
        (f"{RULE}\n❯ half drawn", None, False),
    ],
)
def test_the_input_box_is_read(shown, draft, is_working):
    found = screen.read(shown)
    assert (found.draft, found.is_working, found.dialog) == (draft, is_working, None)


def test_only_what_would_be_interpreted_is_marked(tmp_path):
    (tmp_path / "a.py").touch()
    (tmp_path / "skills/deploy").mkdir(parents=True)
    for text in ("mail me@example.com", "@property", "GET /users", "exit codes", "why?", "a\0@\0"):
        assert guarded(text, str(tmp_path), tmp_path) == text
    for text in (" !ls", "/usage", "exit", "see (@a.py).", "@a.py:3", "then /deploy it"):
        marked = guarded(text, str(tmp_path), tmp_path)
        assert (JOINER in marked, unguarded(marked)) == (True, text)


def test_only_a_child_that_the_user_typed_opens_one(copilot):
    skill = copilot.integration.features(["hook"])[0].edits[0].content.rpartition("---\n")[2]
    body = skill.replace("$ARGUMENTS", "--name a two\nlines")
    typed = f'The user invoked it.\n\n<skill-context name="child">\n{body}\n</skill-context>'

    def call(prompt, **more):
        return copilot.integration.read_hook({"prompt": prompt, "session_id": "s", **more})

    assert call(typed)[:2] == ("--name a two\nlines", "s")
    assert call(f"{typed}\n\nhow does /child work") is None
    assert call(typed, agent_id="helper") is None
    assert call(guarded(typed, "/", copilot.home)) is None


def test_login_state(copilot, tmp_path):
    assert copilot.backend.login_state().logged_in is None
    config = '\ufeff// Managed.\n{"loggedInUsers": [{"login": "user"}]}'
    files.write(copilot.home / "config.json", config)
    assert copilot.backend.login_state().logged_in


def test_a_provider_of_that_name_keeps_its_command(tmp_path):
    def configured(argv, **more):
        provider = Provider(argv=argv, **more)
        return Catalog({"copilot": provider}).get("copilot", {"HOME": str(tmp_path)})

    adapted = configured("copilot --deny-tool=write")
    launch = adapted.launcher.launch(LaunchRequest(None, "/proj", Settings(), "hello"))
    assert launch.argv[:2] == ["copilot", "--deny-tool=write"]
    plain = configured("my-copilot", prompt_flag="-i")
    launch = plain.launcher.launch(LaunchRequest(None, "/proj", Settings(), "hello"))
    assert launch.argv == ["my-copilot", "-i", "hello"]


def test_a_conversation_that_was_stored_with_no_session_is_still_listed_and_removed(world):
    world.script("plain", "exec sleep 600")
    world.forkmux("branch", "--no-fork", "--to=plain", "--name=old")
    world.forkmux("stop", "old")
    with closing(sqlite3.connect(world.state / "forkmux.db")) as database, database:
        database.execute("UPDATE conversations SET agent = 'copilot'")
    row = world.conversation("old")
    assert (row["agent"], row["agent_id"], row["status"]) == ("copilot", None, "closed")
    world.forkmux("rm", "old", "--yes")
    assert world.conversation("old") is None
    world.forkmux("undo")
    assert world.conversation("old")["agent"] == "copilot"
