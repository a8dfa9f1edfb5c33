"""Pi's sessions, screen and arguments, without the program."""

import json
import os

import pytest

from forkmux.agents.base import Handle, LaunchRequest, NewTranscript
from forkmux.agents.catalog import Catalog
from forkmux.agents.kit import records
from forkmux.agents.pi import arguments, bridge, screen, transcript
from forkmux.model.conversation import Permission, Settings, Status
from forkmux.model.errors import NotFound, UnknownForm
from forkmux.model.turns import NO_PROMPT, Action, ActionKind, ErrorKind, Usage
from forkmux.system import files, processes

HANDLE = Handle("my_id", "/app")
HEADER = {"type": "session", "version": 3, "id": HANDLE.id, "cwd": HANDLE.cwd}
RULE = "─" * 40
USUAL = ["read", "bash", "edit", "write"]
READ_ONLY = ("--tools", "read,grep,find,ls")


def said(role, text="", *calls, **more):
    content = [{"type": "text", "text": text}, *calls]
    return {"type": "message", "message": {"role": role, "content": content, **more}}


def call(name, **given):
    return {"type": "toolCall", "id": name, "name": name, "arguments": given}


def chained(*entries):
    """Each follows the one before, a second later, unless it names its parent."""
    return [
        {"id": f"e{n}", "parentId": f"e{n - 1}" if n else None, **entry}
        | {"timestamp": records.timestamp(100 + n)}
        for n, entry in enumerate(entries)
    ]


def box(inside="", rule=RULE, totals=""):
    return f"an answer\n\n{rule}\n{inside}\n{RULE}\n~/R2 (main)\n{totals} 0.0%/1.0M (auto)  one\n\n"


@pytest.fixture
def pi(tmp_path):
    return Catalog({}).get("pi", {"HOME": str(tmp_path)})


@pytest.fixture
def save(pi):
    def write(*entries):
        path = pi.history.locate(HANDLE) or pi.history.place_for(HANDLE)
        files.write(path, b"".join(map(records.line, [HEADER, *chained(*entries)])))
        return path

    return write


def forked(pi, keep=None, note=None):
    new = NewTranscript("/other", Settings(), note, lambda _: None)
    return Handle(pi.writer.fork(HANDLE, new, keep), "/other")


def prompts(pi, handle=HANDLE):
    return [turn.prompt for turn in pi.history.turns(handle)]


def test_a_turn_has_its_calls_their_failures_and_its_tokens(pi, save):
    calls = call("bash", command="make"), call("edit", path="a.py"), call("grep", pattern="x")
    save(
        said("user", "fix it", timestamp=99_000),
        said("assistant", "Looking.", *calls, model="m", usage={"input": 5, "cacheRead": 7}),
        said("toolResult", "no rule", toolCallId="bash", isError=True),
        said("user", "typed meanwhile", timestamp=101_500),
        said("assistant", "Done."),
        said("user", '<skill name="pdf" location="/s">\nLong.\n</skill>\n\nthis one'),
    )
    first, second, third = pi.history.turns(HANDLE)
    assert first.steps == (
        "Looking.",
        Action(ActionKind.RUN, "bash", "make", "no rule"),
        Action(ActionKind.EDIT, "edit", "a.py"),
        Action(ActionKind.OTHER, "grep", "x"),
    )
    assert (first.id, first.event_id, first.usage) == ("e0", "99000", (Usage("m", 5, 0, 7),))
    assert (first.mid_turn, second.mid_turn, second.answer) == (False, True, "Done.")
    assert third.prompt == "/skill:pdf this one"


def test_only_the_live_branch_is_read_and_forked(pi, save):
    save(
        said("user", "one"),
        said("assistant", "1"),
        said("user", "left behind"),
        said("user", "two") | {"parentId": "e1"},
        {"type": "compaction", "summary": "so far", "firstKeptEntryId": "e3"},
    )
    fork = forked(pi, note="a note")
    assert prompts(pi) == prompts(pi, fork) == ["one", "two"]
    assert "left behind" not in pi.history.require(fork).read_text()
    assert pi.history.find(fork.id) == fork
    assert "so far" not in pi.history.require(forked(pi, keep=1)).read_text()
    assert prompts(pi, forked(pi, keep=0)) == []


def test_a_turn_that_an_extension_began_counts_for_at(pi, save):
    save(said("assistant", "unasked"), said("user", "one"), said("user", "two"))
    assert prompts(pi, forked(pi, keep=2)) == [NO_PROMPT, "one"]


@pytest.mark.parametrize(
    ("reason", "answered"), [("toolUse", ["read", "bash"]), ("aborted", ["read"])]
)
def test_a_fork_answers_only_the_calls_that_are_under_way(pi, save, reason, answered):
    reply = said("assistant", "", call("read"), call("bash"), stopReason=reason)
    save(said("user", "go"), reply, said("toolResult", toolCallId="read"))
    branch = transcript.live_branch(pi.history.require(forked(pi)))
    assert [entry["message"]["toolCallId"] for entry in branch[2:]] == answered


@pytest.mark.parametrize(
    "change",
    [
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\n" + data.replace(b"\n", b"\n\n"),
        lambda data: data.rstrip(),
        lambda data: data + b'{"type":"message","id":"half',
        lambda data: data.replace(b'":', b'": '),
        lambda data: data.replace(b'"parentId"', b'"x"').replace(b'"id":"e', b'"y":"e'),
    ],
    ids=["bom", "crlf", "blank lines", "no last newline", "half a line", "spaces", "version 1"],
)
def test_an_odd_file_is_read_and_forked_as_a_clean_one(pi, save, change):
    path = save(said("user", "one 漢字"), said("assistant", "1"), said("user", "two"))
    path.write_bytes(change(path.read_bytes()))
    assert prompts(pi) == prompts(pi, forked(pi, note="a note")) == ["one 漢字", "two"]


def test_a_file_in_another_form_is_refused_by_name(pi, save):
    path = save({"type": "speech", "role": "user", "text": "hi"})
    with pytest.raises(UnknownForm, match="speech"):
        forked(pi)
    path.write_text('{"type":"user","message":{"role":"user","content":"hi"}}\n')
    assert pi.history.read_file(path) is None
    with pytest.raises(UnknownForm):
        forked(pi)
    with pytest.raises(NotFound):
        pi.history.turns(Handle("id", HANDLE.cwd))


@pytest.mark.parametrize(
    ("text", "kind", "resets"),
    [
        ('429: {"type":"usage_limit_reached","resets_at":5000}', ErrorKind.USAGE_LIMIT, 5000),
        ("You have hit your ChatGPT usage limit. Try again in ~2 min.", ErrorKind.USAGE_LIMIT, 221),
        ('429 {"message":"Rate limit reached."}', ErrorKind.RATE_LIMIT, None),
        ("OpenAI API error (503): overloaded", ErrorKind.SERVER, None),
        ("Connection error.", ErrorKind.OTHER, None),
    ],
)
def test_an_error_has_its_kind_until_a_retry_works(pi, save, text, kind, resets):
    failed = said("user", "go"), said("assistant", stopReason="error", errorMessage=text)
    save(*failed)
    assert pi.history.turns(HANDLE)[0].error == (kind, text, resets)
    save(*failed, said("assistant", "there"))
    assert pi.history.turns(HANDLE)[0].error is None


def test_a_summary_is_paid_for_and_leaves_the_context_unknown(pi, save):
    reply = said("assistant", "1", provider="p", model="m", usage={"input": 90})
    path = str(save(said("user", "go"), reply, {"type": "compaction", "usage": {"output": 7}}))
    read = pi.meter.read(path, pi.meter.identify(path), None)
    assert [(r.usage, r.vendor) for r in read.replies] == [
        (Usage("m", 90), "p"),
        (Usage("m", 0, 7), "p"),
    ]
    assert (read.standing.model, read.standing.context) == ("m", None)


def test_a_closed_session_has_the_tools_of_its_last_request_or_only_reads(pi, save):
    save(said("user", "go"))
    assert pi.settings.current(HANDLE, None) == Settings(None, Permission.READ_ONLY, assumed=True)
    added = said("system", toolsAdded=[{"name": name} for name in USUAL])
    save(added, said("system", toolsRemoved=[{"name": "bash"}, {"name": "write"}]))
    assert pi.settings.current(HANDLE, None)[1:3] == (Permission.EDIT, ("--tools", "read,edit"))


@pytest.mark.parametrize(
    ("words", "tools", "level", "given"),
    [
        ([], USUAL, Permission.EDIT, "+bash,+edit,+write"),
        (
            ["-t", "+ls,-codemode"],
            [*USUAL, "ls"],
            Permission.EDIT,
            "+bash,+edit,+write,+ls,-codemode",
        ),
        (["-t", ",".join(USUAL)], USUAL, Permission.EDIT, "read,bash,edit,write"),
        ([], ["read", "ls"], Permission.READ_ONLY, "read,ls"),
        (["-t", "codemode,mcp__a__*"], ["codemode"], Permission.READ_ONLY, "codemode,mcp__a__*"),
    ],
)
def test_a_fork_has_no_tool_that_its_parent_lacks(words, tools, level, given):
    assert arguments.as_settings(words, tools, None, "/")[1:3] == (level, ("--tools", given))


def test_a_narrowed_fork_keeps_restrictions_and_loses_trust(pi, tmp_path):
    (tmp_path / "guard.js").touch()
    words = ["-a", "-xt", "ls", "-e", "guard.js", "--system-prompt", "a=b", "--", "--no-mcp"]
    settings = arguments.as_settings(words, USUAL, "p/m", str(tmp_path))
    narrowed = pi.rules.narrowed(settings, Permission.ASK)
    assert pi.launcher.launch(LaunchRequest(None, "/", narrowed)).argv[1:-2] == [
        *("--exclude-tools", "ls", "--extension", str(tmp_path / "guard.js")),
        *("--system-prompt", "a=b", "--extension", str(bridge.EXTENSION), "--model", "p/m"),
        *READ_ONLY,
    ]
    for tools, mode in ((["ls", "deploy"], ("--tools", "ls")), ([], ("--no-tools",))):
        assert pi.rules.narrowed(arguments.with_only(tools), Permission.READ_ONLY).mode == mode


@pytest.mark.parametrize(
    ("answers", "is_trusted"),
    [
        ({"/code": True}, True),
        ({}, False),
        ({"/code": True, "/code/app": False}, False),
        ({"/code": True, "/forks": False}, False),
    ],
)
def test_a_worktree_is_trusted_only_as_its_repository_is(pi, answers, is_trusted):
    files.write(pi.home / "trust.json", "\ufeff" + json.dumps(answers))
    request = LaunchRequest(None, "/forks/one", Settings(), trusted_like="/code/app")
    assert ("--approve" in pi.launcher.launch(request).argv) == is_trusted


def test_the_state_of_an_earlier_process_with_its_pid_is_ignored(pi):
    process = processes.myself()
    files.write(path := bridge.file_of(process.pid, pi.environ), '{"id": "x"}')
    assert bridge.state_of(process, pi.environ) == {"id": "x"}
    os.utime(path, (0, process.started - 60))
    assert bridge.state_of(process, pi.environ) == {}


@pytest.mark.parametrize(
    ("shown", "status", "draft"),
    [
        (box(), Status.IDLE, ""),
        (box("two\nlines", f"── ⠦ Working {RULE}"), Status.BUSY, "two\nlines"),
        (f"── ⠦ Working {RULE}\n{box()}", Status.IDLE, ""),
        (box(">\n→ one\n  Enter to select · Escape/Ctrl+C to cancel"), Status.WAITING, None),
        (f"half drawn\n{RULE}\n", Status.UNKNOWN, None),
    ],
)
def test_the_screen_gives_the_status_and_the_draft(shown, status, draft):
    assert screen.read(shown)[:2] == (status, draft)


@pytest.mark.parametrize(
    ("totals", "fits"),
    [("↑1.2k ↓27k", True), ("↑1.3k ↓27k", False), ("↑1.2k ↓27k R5", False), ("", False)],
)
def test_a_session_fits_a_footer_that_has_its_rounded_totals(save, totals, fits):
    path = save(said("user", "go"), said("assistant", usage={"input": 1249, "output": 26_500}))
    assert screen.session_shown(box(totals=totals), [path], 50) == (path if fits else None)
    assert screen.session_shown(box(totals=totals), [path], 150) is None


def test_a_parent_that_is_offline_has_forks_that_are():
    assert arguments.as_settings(["--offline"], USUAL, None, "/").options == ("--offline",)


def test_a_tilde_in_its_folders_name_is_the_home_folder():
    environ = {"HOME": "/home/me", "PI_CODING_AGENT_DIR": "~/work/pi"}
    assert str(Catalog({}).get("pi", environ).home) == "/home/me/work/pi"
