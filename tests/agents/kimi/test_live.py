"""What is particular to Kimi Code, on the real program."""

import pytest

from forkmux.agents.base import Handle
from forkmux.agents.catalog import Catalog
from forkmux.model.turns import Action, ActionKind
from rig.commands import compact
from rig.waiting import eventually

pytestmark = pytest.mark.extended


@pytest.fixture
def kimi(world):
    world.install("kimi")
    return Catalog({}).get("kimi", world.env)


def turns(kimi, chat):
    row = chat.now()
    return kimi.history.turns(Handle(row["agent_id"], row["cwd"]))


def test_it_is_followed_through_compaction_undo_a_lost_scrollback_and_new(world, kimi):
    chat = world.start("kimi", "--auto", "--model=two", size=(50, 30))
    other = world.start("kimi")
    assert chat.becomes("idle").now()["agent_id"] is None
    chat.ask("RUN: ls /nowhere")
    other.ask("the word is fig")
    compact(chat)
    chat.ask("kept")
    chat.ask("undone")
    chat.enter("/undo 1")
    eventually(lambda: len(turns(kimi, chat)) == 2, chat.screen)
    first, second = turns(kimi, chat)
    assert first.steps[0]._replace(failure=None) == Action(ActionKind.RUN, "Bash", "ls /nowhere")
    assert "No such file" in first.steps[0].failure
    assert (second.prompt, second.answer) == ("kept", "ECHO: kept")

    session = chat.now()["agent_id"]
    world.forkmux("send", chat.name, "\n".join(f"line {number}" for number in range(40)))
    world.forkmux("wait", chat.name)
    world.tmux("clear-history", "-t", chat.id)
    assert "Session:" not in chat.screen("-S", "-")
    assert chat.now()["agent_id"] == session

    narrowed = world.fork(
        "branch", chat, "--no-dangerously-skip-permissions", "--prompt", "RUN: touch ran"
    )
    narrowed.becomes("waiting")
    assert world.request("touch ran").model == "two"
    assert not (world.project / "ran").exists()

    chat.enter("/new")
    chat.shows("Started a new session")
    assert chat.now()["agent_id"] != session
    world.forkmux("child", "--from", chat.id, "hello", code=1)


def test_a_brief_and_awkward_text_reach_it_as_words(world, kimi):
    parent = world.start("practice", "--mode", "ask")
    parent.ask("remember the plum")
    fork = world.fork("branch", parent, "--to", "kimi", "--prompt", "carry on")
    assert "remember the plum" in world.request("carry on").prompt
    world.forkmux("wait", fork.name)

    fork.paste("two-line\ndraft")
    fork.shows("draft")
    fork.keys("Left", "Left")
    long = " ".join(f"word{number}" for number in range(30_000))
    for text in ("/help", "see @README", "a\\", long):
        before = len(world.model.requests)
        world.forkmux("send", fork.name, "--prompt-file", "-", stdin=text)
        world.forkmux("wait", fork.name)
        assert world.model.requests[before].prompt.removeprefix("\u2060") == text
        assert turns(kimi, fork)[-1].prompt == text
    fork.keys("Enter")
    assert world.request("two-line").prompt == "two-line\ndraft"

    for option in (["--context", "history", "--worktree"], ["--at", "1"]):
        refused = world.forkmux("branch", "--from", fork.name, *option, code=1)
        assert "Kimi Code cannot fork" in refused.err


def test_a_fork_of_a_planning_parent_in_mid_call_plans_and_does_not_call_again(world, kimi):
    parent = world.start("kimi", "--plan")
    parent.say("RUN: touch ran")
    parent.becomes("waiting")
    fork = world.fork("branch", parent, "--lane", "docs/", "--prompt", "what now?")
    request = world.request("what now?")
    assert request.texts("user") == ["RUN: touch ran", "what now?"]
    assert "docs/" in " ".join(request.texts("system"))
    fork.becomes("idle").shows(" plan ")
    assert not (world.project / "ran").exists()

    fork.keys("!")
    fork.enter("child and then")
    assert world.request("and then").texts("user")[:2] == ["RUN: touch ran", "what now?"]
