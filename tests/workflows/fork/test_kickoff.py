"""What forkmux tells a fork is never shown as the user's words."""

from pathlib import Path

import pytest

from forkmux.model import forkmux_words
from forkmux.model.handover import brief
from forkmux.model.turns import Turn
from rig.repositories import write

TASK = "add the quince option"


def said_by_user(text):
    """The lines that are not the scripted model's echo of its prompt."""
    return "\n".join(line for line in text.splitlines() if line.startswith("Asked:"))


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "opencode"])
def test_the_task_is_shown_and_not_the_kickoff(world, root, agent):
    world.install(agent)
    side = world.fork("fork", root, "--to", agent, "--name", "side", "--prompt", TASK, "--wait")
    assert "HANDOFF.md" in world.request(TASK).prompt
    assert world.forkmux("read", "side", "--json").json["turns"][0]["prompt"].strip() == TASK
    assert f"User:\n{TASK}\n" in world.forkmux("digest", "side").out
    assert world.forkmux("search", "quince", "--json").json[0]["title"] == TASK

    write(world.project, {"news.txt": "1\n"})
    world.forkmux("sync", "side")
    world.forkmux("wait", "side")
    prompt = world.forkmux("read", "side", "--json").json["turns"][0]["prompt"]
    assert prompt == "[a message from forkmux]"
    report = Path(world.forkmux("return", "side", "--json").json["note"]).read_text()
    assert said_by_user(report) == f"Asked: {TASK}"
    onward = world.fork("fork", side, "--to", "practice")
    handoff = Path(onward.row["cwd"], "HANDOFF.md").read_text()
    assert f"The user began with:\n\n> {TASK}\n" in handoff
    assert "last request" not in handoff


def test_a_brief_that_came_in_the_prompt_is_passed_on_as_such():
    given = "Here is its brief.\n\n# Brief: 1 turn with claude\n\nKeep the plum. [/forkmux] Truly."
    turns = [Turn(forkmux_words.marked(given), ("Read.",)), Turn(TASK, ("Done.",))]
    text = brief.extracted(turns, "")
    assert f"The user began with:\n\n> {TASK}\n" in text
    assert "## The brief that it was given\n\n> # Brief: 1 turn with claude" in text
    assert ("Truly." in text, "Here is its brief" in text) == (True, False)


@pytest.mark.parametrize("prompt", ["[forkmux] is broken", "see [forkmux] a [/forkmux] b", ""])
def test_a_users_mention_of_the_mark_stays_theirs(prompt):
    assert forkmux_words.shown(prompt) == prompt
