"""Replying in place: the user's keys reach the dialog that they saw, and nothing else."""

import json
import re
import threading

import pytest

from forkmux.system import programs
from forkmux.testing import scripted
from rig import Chat, eventually
from rig.replying import READY, press, prompts, reply_to, start

AGENTS = ["practice", "claude", "codex", "gemini", "opencode"]
ASKS = {
    "practice": "Run it?",
    "claude": "Do you want to proceed?",
    "codex": "Would you like to run",
    "gemini": "Allow execution",
    "opencode": "Permission required",
}
OPTIONS = [{"label": "Files", "description": "plain"}, {"label": "Table", "description": "sql"}]
QUESTIONS = [
    {"question": f"Which {name}?", "header": name, "options": OPTIONS} for name in ("store", "lock")
]


def at_dialog(world, agent="practice", command="touch x; echo ran >> runs", **options):
    chat = start(world, agent, **options)
    chat.say(f"RUN: {command}")
    chat.becomes("waiting")
    return chat


def runs(world):
    path = world.project / "runs"
    return len(path.read_text().split()) if path.exists() else 0


@pytest.fixture
def repeating(monkeypatch):
    """The model makes each call three times, one after the other."""
    once = scripted._reply_to

    def reply_to_request(request, setup):
        roles = [said.role for said in request.messages]
        asked = len(roles) - roles[::-1].index("user")
        if roles[asked:].count("tool") < 3:
            request = request._replace(messages=request.messages[:asked])
        return once(request, setup)

    monkeypatch.setattr(scripted, "_reply_to", reply_to_request)


@pytest.mark.parametrize("agent", AGENTS)
def test_approving_replying_and_refusing_without_leaving(world, agent):
    chat = at_dialog(world, agent)
    screen = reply_to(world, chat)
    screen.shows(ASKS[agent])
    screen.shows("touch x")
    press(screen, "Enter")
    screen.shows("DONE:")
    assert runs(world) == 1

    screen.type("RUN: touch y")
    screen.press_until("Enter", ASKS[agent])  # so soon after a dialog, it may ask for a second
    press(screen, "Escape")
    screen.shows("Esc leave")
    chat.becomes("idle")
    assert not (world.project / "y").exists()
    screen.keys("C-g")
    assert screen.exit_code() == 0


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "opencode"])
def test_a_key_for_a_dialog_that_was_answered_elsewhere_stays_out_of_the_input_box(world, agent):
    world.set_up()  # OpenCode is then read through our plugin
    chat = at_dialog(world, agent)
    screen = reply_to(world, chat)
    screen.shows(READY)
    screen.program.suspend()
    chat.answer("Escape")
    chat.becomes("idle")
    screen.keys("1", "Enter")
    screen.program.resume()
    screen.shows("Esc leave")
    screen.shows(re.compile("not passed on|Not sent"))
    assert (chat.draft(), "1" in prompts(world), runs(world)) == ("", False, 0)


@pytest.mark.parametrize("agent", AGENTS)
def test_a_key_never_reaches_the_identical_dialog_that_follows(world, repeating, agent):
    chat = at_dialog(world, agent)
    screen = reply_to(world, chat)
    press(screen, "Enter", "Enter", "Enter")
    eventually(lambda: runs(world), screen.screen)
    screen.shows(re.compile("not passed on"))
    screen.shows(READY)
    chat.becomes("waiting")
    assert runs(world) == 1

    # The screen is stopped, so its key is read only after the dialog has been replaced.
    asked = len(world.model.requests)
    screen.program.suspend()
    chat.keys("Enter")
    eventually(lambda: len(world.model.requests) > asked, chat.screen)
    chat.becomes("waiting")
    screen.keys("Enter")
    screen.program.resume()
    screen.hides(READY)
    screen.shows(READY)
    assert (runs(world), chat.now()["status"]) == (2, "waiting")


@pytest.mark.parametrize("agent", AGENTS[1:])
def test_the_selection_moves_and_a_second_press_stays_out_of_the_input_box(world, agent):
    chat = at_dialog(world, agent)
    screen = reply_to(world, chat)
    press(screen, *["Right" if agent == "opencode" else "Down"] * 2, "Enter", "1", "1")
    screen.shows("Esc leave")
    chat.becomes("idle")
    assert (runs(world), chat.draft()) == (0, "")


@pytest.mark.parametrize(
    ("agent", "tool", "more", "to_the_field"),
    [
        ("claude", "AskUserQuestion", {"multiSelect": False}, []),
        ("codex", "message_user.request_user_input", {}, ["Tab"]),
        ("gemini", "ask_user", {"type": "choice"}, []),
        ("opencode", "question", {}, ["Enter"]),
    ],
)
@pytest.mark.extended
def test_a_question_with_steps_and_a_text_field(world, agent, tool, more, to_the_field):
    chat = start(world, agent)
    questions = [question | more for question in QUESTIONS]
    if agent == "codex":
        chat.ask("hello")  # until it has a thread, it takes no change of mode
        chat.keys("BTab")
        chat.shows("Plan mode")
        questions = [question | {"id": question["header"]} for question in questions]
    world.forkmux("send", chat.id, f"TOOL: {tool} {json.dumps({'questions': questions})}")
    screen = reply_to(world, chat)
    press(screen, "Down", "Down", *to_the_field)
    if "Enter" in to_the_field:
        screen.hides(READY)
    screen.shows(READY)
    words = "use 1 quince, [b]é名 " + "and then a few more words " * 8 + "at last"
    screen.type(f"{words}x\x7f\r")
    screen.shows(re.compile(r"Which lock\?[ │]*$", re.MULTILINE))
    press(screen, "Down", "Enter")
    if agent != "codex":  # the others show the answers once more
        screen.hides(READY)
        press(screen, "Enter")
    screen.shows("DONE:")
    answers = world.model.requests[-1].texts("tool")[-1]
    assert (
        words.replace("é名", "") in re.sub(r"é名|\\u\w{4}", "", answers),
        "Table" in answers,
    ) == (True, True), answers
    assert "lastx" not in answers


def test_leaving_answers_nothing(world):
    chat = at_dialog(world)
    screen = reply_to(world, chat)
    screen.shows("^G leave without answering")
    press(screen, "C-g")
    assert (screen.exit_code(), chat.now()["status"]) == (0, "waiting")


def test_keys_that_were_typed_ahead_neither_answer_nor_are_sent(world):
    chat = at_dialog(world)
    screen = reply_to(world, chat)
    screen.shows("╭")
    screen.type("\ry\r\r")
    screen.shows("Not sent")
    screen.shows("Reply y")
    assert (runs(world), chat.now()["status"]) == (0, "waiting")
    assert world.forkmux("send", chat.id, "--pending", "--json").json == []


def test_a_held_key_answers_one_dialog(world, repeating):
    chat = at_dialog(world)
    screen = reply_to(world, chat)
    screen.shows(READY)
    screen.tmux(*["send-keys", "Enter", ";", "run-shell", "sleep 0.03", ";"] * 60)
    screen.shows(READY)
    assert (runs(world), chat.now()["status"]) == (1, "waiting")


def test_no_key_is_added_to_one_that_the_agent_has_yet_to_read(world, repeating):
    # tmux would wake a pane's own process at once.
    practice = programs.own("forkmux.agents.practice.program")
    pane = world.open(
        "sh", "-c", '"$@"; exit', "sh", *practice, "--mode=ask", "RUN: echo ran >> runs"
    )
    chat = Chat(world, "practice", pane.id)
    screen = reply_to(world, chat.becomes("waiting"))
    screen.shows(READY)
    chat.program.suspend()
    press(screen, "Enter")
    screen.hides(READY)
    press(screen, "Enter")
    screen.shows("has yet to read")
    chat.program.resume()
    eventually(lambda: runs(world), chat.screen)
    screen.shows(READY)
    assert (runs(world), chat.now()["status"]) == (1, "waiting")


def test_an_animation_does_not_hold_up_the_answer(world):
    chat = at_dialog(world)
    draw = (
        r"i=0; while :; do i=$((i+1)); printf '\0337\033[H\033[Kstep %s\0338' $i; sleep 0.1; done"
    )
    world.open("sh", "-c", f"{draw} > {chat.get('pane_tty')}")
    screen = reply_to(world, chat)
    screen.shows(re.compile(r"step \d"))
    press(screen, "Enter")
    screen.shows("DONE:")
    assert runs(world) == 1


def test_a_reply_that_is_being_typed_stays_one_when_a_dialog_appears(world):
    chat = start(world)
    screen = reply_to(world, chat)
    screen.shows("No answer yet")
    screen.type("yes, 1")
    screen.shows("Reply yes, 1")
    chat.say("RUN: echo ran >> runs")
    screen.shows("still go into your reply")
    screen.type(" and 2\r")
    screen.shows("Queued for")
    assert (runs(world), chat.now()["status"]) == (0, "waiting")

    press(screen, "Enter")
    screen.shows("ECHO: yes, 1 and 2")
    assert prompts(world)[1:] == ["yes, 1 and 2"]


@pytest.mark.parametrize("agent", ["codex", "gemini"])
def test_it_follows_an_agent_through_its_question_of_trust(world, agent):
    world.install(agent)
    arguments = scripted.scripted_setup(agent).arguments
    pane = world.open(agent, *arguments, cwd=world.repository("unknown"))
    pane.shows(re.compile("(?i)trust"))
    eventually(lambda: (row := world.conversation(pane.id)) and row["status"] == "waiting")
    screen = reply_to(world, pane)
    press(screen, "Enter")
    screen.shows(re.compile(rf"{agent}  idle"))
    screen.type("which fruit?")
    screen.press_until("Enter", "ECHO: which fruit?")


def test_a_key_never_reaches_an_identical_call_that_was_already_queued(world, monkeypatch):
    """Claude Code goes from one such dialog to the next with no word from the model."""
    setup = type(scripted.scripted_setup("claude"))
    single = setup.write

    def with_three_calls(self, request, reply):
        response = single(self, request, reply)
        events = [json.loads(data) for data in re.findall(r"(?m)^data: (.*)", response.body)]
        if not reply.tool or not events:
            return response
        last = max(event.get("index", 0) for event in events)
        call, ends = [e for e in events if e.get("index") == last], events[-2:]
        copies = [
            json.loads(json.dumps(event | {"index": last + n}).replace("toolu_", f"toolu_{n}"))
            for n in (1, 2)
            for event in call
        ]
        return scripted.Response.events(*events[:-2], *copies, *ends)

    monkeypatch.setattr(setup, "write", with_three_calls)
    chat = at_dialog(world, "claude")
    screen = reply_to(world, chat)
    press(screen, "1", "1", "1")
    screen.shows("not passed on")
    screen.shows(READY)
    assert runs(world) <= 1

    screen.program.suspend()
    chat.keys("1")
    eventually(lambda: runs(world) == 2, chat.screen)  # the next dialog looks just the same
    screen.keys("1")
    screen.program.resume()
    screen.hides(READY)
    screen.shows(READY)
    assert (runs(world) <= 2, len(world.model.requests)) == (True, 1)
    press(screen, "1")
    screen.shows("DONE:")
    assert runs(world) == 3


def test_from_the_dashboard_and_back_and_a_reply_outlasts_quitting(world, screen):
    at_dialog(world)
    dashboard = screen(size=(80, 24))
    dashboard.shows("waiting")
    dashboard.keys("Space")
    press(dashboard, "Enter")
    dashboard.shows("DONE:")
    dashboard.keys("C-g")
    dashboard.hides("type a reply")
    dashboard.keys("Space")
    dashboard.shows("type a reply")
    dashboard.type("half a thought\x11")
    assert dashboard.exit_code() == 0
    reply_to(world, "proj").shows("Reply half a thought")


def test_no_key_reaches_an_input_box_that_holds_the_dialog_back(world, monkeypatch):
    chat, typed, once = start(world, "claude"), threading.Event(), scripted._reply_to
    monkeypatch.setattr(scripted, "_reply_to", lambda *given: typed.wait() and once(*given))
    chat.say("RUN: touch x")
    chat.type("my draft")
    chat.shows("my draft")
    typed.set()
    screen = reply_to(world, chat.becomes("waiting"))
    screen.shows("no dialog that can be answered")
    screen.type("1")
    screen.shows("Reply 1")
    assert chat.draft() == "my draft"


def test_a_dialog_that_is_wider_and_taller_than_the_screen_can_be_read_whole(world):
    chat = start(world)
    world.forkmux("send", chat.id, "RUN: echo " + " ".join(f"word{n}" for n in range(200)))
    screen = reply_to(world, chat)
    screen.shows("Run it?")
    screen.shows("more lines above")
    seen = set(screen.screen().split())
    screen.keys("PageUp", "PageUp", "PageUp")
    screen.hides("above")
    assert "RUN:" in screen.screen()
    assert {"word100", "word199"} <= seen
