"""`continue` and `on_limit` on the real CLIs, with nobody at the keys."""

import json
from pathlib import Path

import pytest

from forkmux.testing.outages import Cause
from rig import eventually
from rig.limits import hit_limit, show_geminis_errors, subscribe_claude, turned_away
from rig.repositories import read

# It waits, so that a message can be queued before the limit comes.
FIRST = "RUN: echo ran >> count.txt; until [ -e ~/go ]; do sleep 0.1; done"
SECOND = "RUN: echo finished > rest.txt"
BYPASS = "--mode=bypass"


def prepare(world, on_limit, *agents):
    world.install(*agents)
    if "claude" in agents:
        subscribe_claude(world)
    if "gemini" in agents:
        show_geminis_errors(world)
    world.configure(f"on_limit = {on_limit}")
    world.set_up()


def start_task(world, agent, seconds=7200):
    """In a worktree. The limit comes once its tool has run."""
    world.model.limit(agent, seconds, after_tool=True)
    row = world.forkmux("new", "task", f"--to={agent}", BYPASS, f"--prompt={FIRST}", "--json").json
    eventually(Path(row["cwd"], "count.txt").exists, world.describe)
    return row


def requests_of(world, agent):
    return [request for request in world.model.requests if request.agent == agent]


@pytest.mark.parametrize(
    ("first", "second"),
    [("claude", "codex"), ("codex", "claude"), ("opencode", "gemini"), ("gemini", "opencode")],
)
def test_another_agent_finishes_the_task_in_the_same_worktree(world, first, second):
    prepare(world, [first, second, "wait"], first, second)
    row = start_task(world, first)
    world.forkmux("send", "task", SECOND)
    (world.home / "go").touch()
    world.request_for(SECOND)
    (done,) = world.forkmux("wait", "task", "--json").json
    assert (done["name"], done["worktree"]) == (f"task--{second}", row["worktree"])
    assert "It took over from task" in done["attention"]["detail"]
    assert world.conversation("task")["status"] == "closed"

    taking_over = requests_of(world, second)[0]
    assert sum(FIRST in text for text in taking_over.texts("user")[:-1]) == 1
    assert "do not repeat them:\n- Ran `echo ran >> count.txt" in taking_over.prompt
    assert SECOND not in {request.prompt for request in requests_of(world, first)}
    world.forkmux("apply", "task")
    files = read(world.project)
    assert (files["count.txt"], files["rest.txt"]) == ("ran\n", "finished\n")

    world.model.lift(first)
    back = world.forkmux("continue", "task", f"--to={first}", "--prompt=back again", "--json").json
    assert (back["agent"], back["worktree"]) == (first, row["worktree"])
    assert SECOND in "".join(world.request("back again").texts("user"))


def test_a_conversation_that_the_user_started_goes_on_in_its_very_pane(world):
    prepare(world, ["codex"], "claude", "codex")
    chat = world.start("claude")
    window = chat.get("window_id")
    hit_limit(chat, "a request that nobody has answered")
    request = world.request("You are taking over")
    assert request.agent == "codex"
    assert "a request that nobody has answered" in request.texts("user")[-2]
    (done,) = world.forkmux("wait", "proj", "--json").json
    assert world.pane(done["pane"]).get("window_id") == window
    assert not world.commands("bin/claude")


def test_an_agent_that_asks_something_as_it_starts_is_passed_over(world):
    prepare(world, ["claude", "practice"], "codex", "claude")
    folder = world.repository("new-to-claude")
    hit_limit(world.start("codex", cwd=folder))
    assert world.request("You are taking over").agent == "practice"
    (done,) = world.forkmux("wait", "new-to-claude", "--json").json
    assert "claude asks something as it starts here" in done["attention"]["detail"]
    assert [row["agent"] for row in world.conversations()] == ["codex", "practice"]


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "opencode"])
@pytest.mark.extended
def test_wait_goes_on_once_after_a_short_reset(world, agent):
    prepare(world, ["wait"], agent)
    start_task(world, agent, seconds=15)
    (world.home / "go").touch()
    refused = turned_away(world, agent)
    (done,) = world.forkmux("wait", "task", "--json").json
    answered = [r for r in world.model.requests if r.received > refused.received and not r.outage]
    assert (done["name"], len(answered)) == ("task", 1)
    assert Path(done["cwd"], "count.txt").read_text() == "ran\n"


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "opencode"])
@pytest.mark.extended
def test_a_throttle_an_overload_and_talk_of_a_limit_start_nothing(world, agent):
    prepare(world, ["practice"], agent)
    chat = world.start(agent)
    for cause in (Cause.THROTTLE, Cause.OVERLOAD):
        world.model.turn_away(agent, cause, 2)
        chat.say(f"this meets a {cause}")
        chat.becomes("idle")
    world.model.lift(agent)
    chat.ask("You've hit your usage limit. Usage limit reached · resets 3am")
    assert world.commands("lookout limits")
    eventually(lambda: not world.commands("lookout limits"))
    assert [row["pane"] for row in world.conversations()] == [chat.id]
    assert requests_of(world, "practice") == []


@pytest.mark.extended
def test_doctor_says_when_gemini_cli_would_hide_its_limit(world):
    world.install("gemini")
    path = world.home / ".gemini/settings.json"
    login = {"security": {"auth": {"selectedType": "oauth-personal"}}}
    path.write_text(json.dumps(json.loads(path.read_text()) | login))
    assert "Error Verbosity" not in world.forkmux("doctor", code=None).out
    world.configure('on_limit = ["wait"]')
    assert "Error Verbosity" in world.forkmux("doctor", code=None).out
    show_geminis_errors(world)
    assert "Error Verbosity" not in world.forkmux("doctor", code=None).out
