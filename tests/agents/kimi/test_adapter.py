"""Kimi Code's transcript, screen, modes and login, without the program."""

import pytest

from forkmux.agents.base import Claims, Handle, Instance, LaunchRequest
from forkmux.agents.catalog import Catalog
from forkmux.agents.kimi import screen, wire
from forkmux.agents.kimi.home import Session, Sessions, trust, trust_file
from forkmux.agents.kit import records
from forkmux.model.conversation import Permission, Settings, Status
from forkmux.model.errors import UnknownForm, Unsupported
from forkmux.model.providers import Provider
from forkmux.model.turns import Action, ActionKind, Todo, Turn, Usage
from forkmux.system import files, processes

RULE = "─" * 30
MODEL = 'default_model = "m"\nmodels.m.provider = "p"\n'


def said(text, **origin):
    message = {"role": "user", "content": [{"type": "text", "text": text}], "origin": origin}
    return {"type": "context.append_message", "message": message, "time": 1000}


def event(kind, **fields):
    return {"type": "context.append_loop_event", "event": {"type": kind, **fields}, "time": 2000}


def box(*lines, footer="m  ~/proj"):
    inside = "".join(f" │ {line:28} │\n" for line in lines)
    return f" ╭{RULE}╮\n{inside} ╰{RULE}╯\n {footer}\n      context: 0%\n\n"


@pytest.fixture
def kimi(tmp_path):
    return Catalog({}).get("kimi", {"HOME": str(tmp_path)})


@pytest.fixture
def saved(tmp_path):
    def save(*more):
        head = {"type": "metadata", "protocol_version": "1.5", "created_at": 1}
        files.write(tmp_path / "wire.jsonl", b"".join(map(records.line, [head, *more])))
        return tmp_path / "wire.jsonl"

    return save


def test_turns_hold_what_was_said_and_done_and_not_undone(kimi, saved):
    path = saved(
        said("fix it \ud83d", kind="user"),
        said("<system-reminder>", kind="injection"),
        event("content.part", part={"type": "think", "think": "hm"}),
        event("tool.call", toolCallId="1", name="Edit", args={"path": "a.py"}),
        event("tool.call", toolCallId="2", name="Bash", args={"command": "make"}),
        event("tool.result", toolCallId="2", result={"output": "boom", "isError": True}),
        event("tool.result", toolCallId="1", result={"output": "bulk"}),
        {"type": "tools.update_store", "key": "todo", "value": [{"title": "a", "status": "done"}]},
        {"type": "usage.record", "usage": {"inputOther": 10, "output": 5}},
        event("content.part", part={"type": "text", "text": "fixed"}),
        {"type": "context.apply_compaction", "summary": "so far"},
        {"type": "context.append_message", "message": None},
        said("undone", kind="user"),
        {"type": "context.undo", "count": 1},
    )
    path.write_bytes(path.read_bytes() + b'{"type":"context.app')
    steps = (
        Action(ActionKind.EDIT, "Edit", "a.py"),
        Action(ActionKind.RUN, "Bash", "make", "boom"),
        "fixed",
    )
    (turn,) = kimi.history.read_file(path)
    used, todos = (Usage(None, input=10, output=5),), (Todo("a", True),)
    assert turn == Turn("fix it ?", steps, 1, 2, turn.id, used, 15, todos)
    path.write_text('{"type":"user"}\n')
    assert kimi.history.read_file(path) is None


def test_a_turn_that_a_fork_inherited_unfinished_is_not_work(saved):
    path = saved({"type": "turn.prompt", "time": 5000})
    assert wire.is_working(path, since=4)
    assert not wire.is_working(path, since=6)
    ended = saved({"type": "turn.prompt", "time": 5000}, {"type": "turn.ended", "time": 6000})
    assert not wire.is_working(ended, since=4)


def test_the_latest_model_and_mode_are_inherited(saved):
    path = saved(
        {"type": "profile.bind", "modelAlias": "one"},
        {"type": "permission.set_mode", "mode": "yolo"},
        {"type": "config.update", "modelAlias": "two"},
        {"type": "plan_mode.enter"},
    )
    assert wire.settings(path) == Settings("two", Permission.READ_ONLY, ("--yolo", "--plan"))


@pytest.mark.parametrize("flag", ["--yes", "--auto-approve"])
def test_a_hidden_name_of_yolo_in_a_providers_command_widens_no_fork(flag):
    kimi = Catalog({"eager": Provider(argv=f"kimi {flag}")}).get("eager", {"HOME": "/nowhere"})
    assert kimi.command_for(Settings(permission=Permission.ASK)) == ["kimi"]


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (box(">"), (Status.IDLE, "", False)),
        (box("> a", "  b", footer="Never Ask plan  m"), (Status.IDLE, "a\nb", True)),
        ("  ⠴ Working…\n" + box(">"), (Status.BUSY, "", False)),
        (box("! ls"), (Status.IDLE, None, False)),
        (f" {RULE}\n  Trust this folder?\n {RULE}\n", (Status.WAITING, None, False)),
        (box("", " Welcome to Kimi Code!"), (Status.UNKNOWN, None, False)),
    ],
)
def test_the_screen_gives_status_draft_and_plan_mode(shown, expected):
    assert screen.read(shown) == expected


def test_only_a_welcome_box_names_the_session():
    quoted = "   │  Session:   session_ffffffff-0000\n"
    assert (
        screen.named_session(box(" Session:   session_0a1b2c3d-…") + quoted) == "session_0a1b2c3d-"
    )
    assert screen.named_session(quoted) is None


@pytest.mark.parametrize(
    ("permission", "flags"),
    [(Permission.READ_ONLY, ["--plan"]), (Permission.EDIT, []), (Permission.BYPASS, ["--auto"])],
)
def test_a_fresh_start_is_never_wider_than_asked(kimi, permission, flags):
    opening = LaunchRequest(None, "/proj", Settings(permission=permission))
    assert kimi.launcher.launch(opening).argv == ["kimi", *flags]
    files.write(kimi.home / "config.toml", 'default_permission_mode = "yolo"')
    if permission is not Permission.BYPASS:
        with pytest.raises(Unsupported, match="wider than the parent"):
            kimi.launcher.launch(opening)


def test_a_stored_transcript_with_no_known_start_is_an_unknown_form(kimi, monkeypatch, tmp_path):
    session = Session(tmp_path / "session_1")
    files.write(session.wire, records.line(said("hi")))
    monkeypatch.setattr(Sessions, "locate", lambda sessions, handle: session.wire)
    with pytest.raises(UnknownForm):
        kimi.history.turns(Handle(session.id, "/proj"))


def test_trust_passes_only_from_a_trusted_repository(kimi):
    trust(kimi.home, "/trusted")
    claimed = []
    for origin in ("/trusted", "/other"):
        request = LaunchRequest(None, f"/trees{origin}", Settings(), trusted_like=origin)
        kimi.launcher.prepare(request, Claims(claimed.append, claimed.append))
    made = set((kimi.home / "workspace-trust").iterdir()) - {trust_file(kimi.home, "/trusted")}
    assert list(made) == claimed == [trust_file(kimi.home, "/trees/trusted")]


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ("", False),
        (f'\ufeff{MODEL}providers.p.api_key = "k"\r\n', True),
        (f'{MODEL}providers.p.oauth.storage = "file"', False),
        (f'{MODEL}providers.p.type = "kimi"', None),
    ],
)
def test_login_state(kimi, config, expected):
    files.write(kimi.home / "config.toml", config)
    assert kimi.backend.login_state().logged_in is expected


@pytest.mark.parametrize("terminal", ["/dev/ttys003", None])
def test_outside_tmux_it_is_known_by_its_terminal_and_not_its_files(kimi, monkeypatch, terminal):
    # On macOS only regular files are listed as open.
    monkeypatch.setattr(processes.Process, "open_files", lambda process: [])
    monkeypatch.setattr(processes.Process, "terminal", lambda process: terminal)
    assert bool(kimi.observer.observe(Instance(processes.myself(), None))) is bool(terminal)
