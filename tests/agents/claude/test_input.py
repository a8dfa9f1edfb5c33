"""On the real Claude Code: its status, and text that goes into it."""

import json
import signal

import pytest

from forkmux.agents.base import Instance
from forkmux.agents.catalog import Catalog
from forkmux.model.conversation import Status
from forkmux.system import processes, tmux
from rig import eventually

AWKWARD = (
    "run the tests; a\\; \"q\" 'r' \\n $(touch ran) `id` #(touch ran) 漢字 😀 @README.md $HOME"
)
LINES = "def f():\n\treturn 1\n\n\nf()"


def long_text(size):
    return "".join(f"{number:08} " for number in range(size // 9)) + "end"


@pytest.fixture
def claude(world, app):
    world.install("claude")
    return Catalog({}).get("claude", world.env)


def instance(world, pane):
    return Instance(processes.find(pane.pid), tmux.Server(world.socket).pane(pane.id))


@pytest.mark.parametrize(
    ("prompt", "received"),
    [
        (f"!{AWKWARD}\n{LINES}", None),
        ("doctor", None),
        ("/status now", "Message: /status now"),
        (long_text(25_000), None),
        (long_text(300_000), None),
    ],
    ids=["shell syntax", "a subcommand", "a slash command", "25 KB", "300 KB"],
)
@pytest.mark.extended
def test_a_forks_prompt_reaches_the_model_as_words(world, prompt, received):
    parent = world.start("claude")
    parent.ask("hello there")
    world.fork("child", parent, "--prompt-file", "-", stdin=prompt)
    assert world.request("", after=1).texts("user") == ["hello there", received or prompt]
    assert not (world.project / "ran").exists()


def test_a_message_reaches_the_model_as_words_and_wait_knows_its_turn(world):
    chat = world.start("claude")
    intact = [AWKWARD, "--version", "?", "ends in \\", long_text(25_000)]
    received = {text: text for text in intact}
    received |= {text: f"Message: {text}" for text in ("/status", " /exit", "exit", ":q")}
    received |= {"!touch ran": " !touch ran", LINES: LINES.replace("\t", "    ")}
    for text in received:
        before = len(world.model.requests)
        world.forkmux("send", chat.id, "--", text)
        world.forkmux("wait", chat.id, "--timeout", 60)
        (request,) = world.model.requests[before:]
        assert request.prompt == received[text]
    assert not (world.project / "ran").exists()


def test_a_draft_survives_a_message_in_copy_mode_and_vim_normal_mode(world, claude):
    chat = world.start("claude", "--settings", json.dumps({"editorMode": "vim"}))
    chat.shows("-- INSERT --")
    chat.type("half a thought")
    chat.shows("half a thought")
    chat.keys("Escape")
    chat.hides("-- INSERT --")
    world.tmux("copy-mode", "-t", chat.id)

    world.forkmux("send", chat.id, "dd is not a key here")

    chat.shows("ECHO: dd is not a key here")
    eventually(lambda: claude.input.draft(instance(world, chat)) == "half a thought", chat.screen)
    assert [request.prompt for request in world.model.requests] == ["dd is not a key here"]


def test_a_message_waits_while_a_draft_could_not_be_kept(world, claude):
    chat = world.start("claude").becomes("idle")
    chat.type("first draft")
    chat.shows("first draft")
    chat.keys("C-s")
    chat.shows("stashed")
    chat.paste("a long\nsecond draft")
    chat.keys(*["C-j"] * 60, "z")
    chat.shows(" more ─")

    assert not claude.input.deliver(instance(world, chat), "the message")
    eventually(lambda: claude.input.draft(instance(world, chat)) == "…z", chat.screen)


def test_a_stashed_draft_counts_as_unsent(world, claude):
    chat = world.start("claude")
    assert not claude.input.holds_unsent(instance(world, chat))
    chat.paste("half a thought")
    chat.shows("half a thought")
    chat.keys("C-s")
    chat.shows("stashed")
    assert claude.input.draft(instance(world, chat)) == ""
    assert claude.input.holds_unsent(instance(world, chat))


def test_a_dialog_is_never_answered_and_status_is_right_after_escape(world):
    chat = world.start("claude")
    chat.say("RUN: touch made")
    chat.answer("Escape")
    chat.becomes("idle").say("RUN: touch made")
    chat.becomes("waiting")

    assert "queued" in world.forkmux("send", chat.id, "the message").out.lower()
    assert chat.now()["status"] == "waiting"
    chat.keys("Escape")

    chat.shows("ECHO: the message")
    assert not (world.project / "made").exists()
    assert [r.prompt for r in world.model.requests].count("the message") == 1


def test_a_background_job_is_seen_between_turns(world, claude):
    chat = world.start("claude", "--allowedTools=Bash(tail:*)")
    chat.say("RUN: tail -f README.md")
    chat.shows("to run in background")
    chat.keys("C-b")
    eventually(lambda: claude.observer.observe(instance(world, chat)).background_job, chat.screen)
    assert chat.now()["status"] == "idle"


def test_the_trust_dialog_counts_as_waiting_and_a_stale_file_as_nothing(world, claude):
    (world.home / "unknown").mkdir()
    pane = world.open("claude", cwd=world.home / "unknown")
    pane.shows("trust")
    stale = {"sessionId": "of an earlier process", "status": "idle", "procStart": "1"}
    (claude.home / "sessions").mkdir(exist_ok=True)
    (claude.home / f"sessions/{pane.pid}.json").write_text(json.dumps(stale | {"startedAt": 1}))

    seen = claude.observer.observe(instance(world, pane))

    assert (seen.id, seen.status, seen.starting) == (None, Status.WAITING, False)
    assert not claude.input.deliver(instance(world, pane), "yes")


def test_a_crash_is_told_from_quitting(world, claude):
    quitter, crasher = (world.start("claude").becomes("idle") for _ in range(2))
    gone = [processes.find(chat.pid) for chat in (quitter, crasher)]
    quitter.enter("/exit")
    gone[1].signal(signal.SIGKILL)
    eventually(lambda: not any(process.alive() for process in gone))
    assert [claude.observer.crashed(process.pid) for process in gone] == [False, True]


def test_one_call_has_no_tools_and_leaves_no_conversation(world, claude):
    assert claude.asker.ask_once("sum this up", 60) == "ECHO: sum this up"
    assert [request.has_tools for request in world.model.requests] == [False]
    assert list(claude.history.stored()) == []


def test_login_state(claude):
    assert claude.backend.login_state().logged_in is True
    (claude.home / "settings.json").unlink()
    assert claude.backend.login_state().logged_in is False
