"""Each reason for attention, on each real agent."""

import json
import re

import psutil
import pytest

from forkmux.testing import scripted
from forkmux.testing.outages import Cause
from forkmux.workflows.review import reading
from rig import eventually
from rig.inbox import awaited, listed, noted
from rig.limits import call_off
from rig.repositories import write

COMMAND = "touch approved"
ASKS = "Which fruit?"
OPTIONS = [{"label": "Plum", "description": "a"}, {"label": "Pear", "description": "b"}]
QUESTION = {"question": ASKS, "header": "Fruit", "options": OPTIONS}
ASKING_TOOLS = {
    "claude": ("AskUserQuestion", {"multiSelect": False}),
    "codex": ("message_user.request_user_input", {"id": "fruit"}),
    "gemini": ("ask_user", {"type": "choice"}),
    "opencode": ("question", {}),
    "kimi": ("AskUserQuestion", {}),
    "copilot": ("ask_user", {}),
}
NO_RETRIES = {"CLAUDE_CODE_MAX_RETRIES": "0", "KIMI_LOOP_MAX_ATTEMPTS_PER_STEP": "1"}
LEAVES_SIGNS_OF_A_CRASH = ("practice", "claude", "opencode", "pi")


@pytest.fixture
def real_agent(agent):
    if agent == "practice":
        pytest.skip("its turns have no errors and no questions")
    return agent


def kill(process):
    """With the programs that it has started, as a launcher's child would live on."""
    for one in [*process.children(recursive=True), process]:
        try:
            one.kill()
        except psutil.NoSuchProcess:
            continue


def test_a_turn_that_ends_while_nothing_of_forkmux_runs_is_done_until_it_is_visited(world, parent):
    shell = world.open()
    world.tmux("select-window", "-t", shell.id)
    world.attach(size=(200, 50))

    def go(pane):
        noted(world, parent, lambda: world.tmux("select-window", "-t", pane.id))

    assert listed(world) == {}
    go(parent)
    prompt = "explain the plum " + ("HOLD" if parent.agent == "practice" else "SLOW")
    parent.say(prompt)
    if parent.agent in ("claude", "codex"):  # which show the start of an answer at once
        parent.shows("ECHO: explain")
    go(shell)
    assert world.commands("forkmux.runtime") == []
    world.model.release()
    parent.shows("ECHO: explain")

    attention = awaited(world, "proj", "done")
    assert attention["detail"] == f"ECHO: {prompt}"
    assert parent.now()["task"] == prompt
    world.forkmux("wait", "proj")
    world.forkmux("read", "proj")
    assert awaited(world, "proj", "done") == attention
    go(parent)
    go(shell)
    assert listed(world) == {}

    go(parent)
    parent.ask("yes")
    assert parent.now()["task"] == prompt
    parent.say("and the pear")
    parent.shows("ECHO: and the pear")
    eventually(lambda: world.glance(parent.id, lambda app, state: state.status) == "idle")
    go(shell)
    assert listed(world) == {}


def test_a_dialog_is_waiting_with_its_command_until_it_is_answered(world, asks, parent):
    parent.say(f"RUN: {COMMAND}")
    parent.becomes("waiting")
    eventually(lambda: awaited(world, "proj", "waiting")["detail"] == f"$ {COMMAND}", parent.screen)
    attention = awaited(world, "proj", "waiting")
    world.forkmux("inbox", "--seen", "proj")
    assert awaited(world, "proj", "waiting") == attention
    parent.answer("Enter")
    assert awaited(world, "proj", "done")["since"] > attention["since"]
    assert (world.project / "approved").exists()


def test_a_question_is_waiting_with_its_words(world, real_agent, asks, parent):
    tool, more = ASKING_TOOLS[real_agent]
    asked = json.dumps({"questions": [QUESTION | more]}, separators=(",", ":"))
    if real_agent == "copilot":  # which asks with a form
        form = {"properties": {"fruit": {"type": "string", "enum": ["Plum", "Pear"]}}}
        asked = json.dumps({"message": ASKS, "requestedSchema": form})
    parent.ask("hello")
    if real_agent == "codex":  # which waits for an answer only in plan mode
        parent.keys("BTab")
        parent.shows("Plan mode")
    world.forkmux("send", "proj", f"TOOL: {tool} {asked}")
    eventually(lambda: awaited(world, "proj", "waiting")["detail"] == ASKS, parent.screen)


def test_a_plan_is_waiting_with_its_question_and_none_of_its_steps(world):
    plan = "# Plan\n1. Is it ripe?\n2. Pick it."
    chat = world.start("claude", "--permission-mode", "plan")
    request = json.dumps(chat.ask("plan it").body)
    path = re.search(r'/tmp/[^ "`\\]*/plans/[\w.-]+\.md', request)[0]
    chat.ask(f"TOOL: Write {json.dumps({'file_path': path, 'content': plan})}")
    chat.say("TOOL: ExitPlanMode {}")
    chat.shows("Would you like to proceed")
    assert awaited(world, "proj", "waiting")["detail"] == "Would you like to proceed?"


def test_an_error_is_failed_and_a_usage_limit_is_limited(world, real_agent):
    world.set_up()
    chat = world.start(real_agent, env=NO_RETRIES)
    request = chat.say("please FAIL")
    attention = awaited(world, "proj", "failed")
    assert "failure" in attention["detail"]
    # Dated by its prompt, it would count as seen for a user who left after typing that.
    assert attention["since"] > request.received - 0.001
    world.forkmux("inbox", "--seen", "proj")
    assert listed(world) == {}

    if real_agent == "opencode":  # which retries for a minute when the credit is spent
        world.model.limit(real_agent)
    else:
        world.model.turn_away(real_agent, Cause.NO_CREDIT)
    chat.say("all is spent")
    if real_agent == "gemini":
        chat.answer("2", "2. Stop")
        chat.becomes("idle")
    attention = awaited(world, "proj", "limited")
    assert re.search("(?i)balance|quota|limit", attention["detail"])
    world.attach(size=(200, 50))
    world.glance(chat.id, lambda app, state: reading.note_seen(app, state.conversation))
    assert awaited(world, "proj", "limited") == attention
    world.model.lift(real_agent)
    assert call_off(chat)
    chat.ask("try once more")
    assert listed(world) == {}


def test_a_limited_fork_that_was_looked_at_stays_when_it_closes(world, app):
    world.install("claude")
    world.model.turn_away("claude", Cause.NO_CREDIT)
    fresh = "--no-fork", "--to", "claude", "--name", "side", "--prompt", "all is spent"
    world.forkmux("branch", *fresh, env=NO_RETRIES)
    awaited(world, "side", "limited")
    world.forkmux("stop", "side")
    reading.note_seen(app, app.conversations.named("side"))
    assert listed(world) == listed(world) == {"side": "limited"}
    assert world.forkmux("inbox", "--seen", "side", "--json").json == []


@pytest.mark.extended
def test_the_quota_dialog_of_gemini_cli_is_limited(world):
    world.model.turn_away("gemini", Cause.NO_CREDIT)
    chat = world.start("gemini")
    chat.say("all is spent")
    attention = awaited(world, "proj", "limited")
    assert re.fullmatch(r"Usage limit reached for \S.*\.", attention["detail"])
    assert chat.now()["status"] == "waiting"
    chat.answer("2", "2. Stop")
    chat.becomes("idle")
    awaited(world, "proj", "limited")


@pytest.mark.extended
def test_a_fork_has_none_of_its_parents_turns_and_then_a_conflict_and_a_crash(world, parent):
    parent.ask("remember the plum")
    world.forkmux("inbox", "--seen", "proj")
    fresh = [] if parent.agent != "kimi" else ["--no-fork"]  # it cannot fork into another folder
    fork = world.fork("fork", parent, "--name", "side", *fresh).ready().becomes("idle")
    assert listed(world) == {}
    assert fork.now()["task"] is None

    write(world.project, {"README.md": "the parent's\n"})
    write(world.project / fork.row["cwd"], {"README.md": "the fork's\n"})
    world.forkmux("sync", "side", code=None)
    world.forkmux("wait", "side")
    assert awaited(world, "side", "conflict")["detail"] == "Conflict in README.md"
    write(world.project / fork.row["cwd"], {"README.md": "both\n"})
    assert listed(world).get("side") != "conflict"

    kill(fork.program)
    assert re.match("Killed by signal|Exited with code", awaited(world, "side", "failed")["detail"])
    world.forkmux("jump", "side")
    assert listed(world).get("side") != "failed"


@pytest.mark.extended
def test_a_root_that_was_never_forked_is_failed_after_a_crash(world, agent):
    if agent not in LEAVES_SIGNS_OF_A_CRASH:
        pytest.skip("only `childmux` can tell that it has crashed")
    world.set_up()
    shell = world.open()
    program = "python -m forkmux.agents.practice.program" if agent == "practice" else agent

    def start():
        shell.type(f"clear; {program} {' '.join(scripted.scripted_setup(agent).arguments)}\n")
        chat = world.chat(eventually(lambda: world.conversation(shell.id))).ready()
        chat.ask("remember the plum")
        return chat.now()["id"]

    start()
    world.forkmux("stop", "proj")
    assert listed(world) == {}
    name = f"proj-{start()[:4]}"
    kill(shell.program)
    assert awaited(world, name, "failed") == awaited(world, name, "failed")
    assert world.forkmux("inbox", "--json").json[0]["task"] == "remember the plum"
    assert "the plum" in world.forkmux("read", name).out
    assert world.forkmux("inbox", "--seen", name, "--json").json == []
    world.forkmux("send", name, "which fruit?")
    assert any("the plum" in text for text in world.request("which fruit?").texts("user"))


def test_a_root_under_childmux_is_failed_after_a_crash(world, agent):
    world.set_up()
    terminal = world.terminal("childmux", agent, *scripted.scripted_setup(agent).arguments)
    eventually(world.panes)
    chat = world.chat(eventually(lambda: [r for r in world.conversations() if r["pane"]])[0])
    chat.ready().ask("remember the plum")
    name = f"proj-{chat.now()['id'][:4]}"
    noted(world, chat, lambda: terminal.prefix("c"))
    kill(chat.program)
    chat.shows("Press a key")
    assert re.match("It (was killed|exited)", awaited(world, name, "failed")["detail"])
    terminal.prefix("N")
    eventually(lambda: world.focus() == chat.id)
    eventually(lambda: listed(world) == {})
