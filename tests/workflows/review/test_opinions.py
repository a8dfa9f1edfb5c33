from pathlib import Path

import pytest

from forkmux.testing import scripted
from rig import eventually
from rig.opinions import answering
from rig.repositories import edit, read, write

APP = "src/app.py"
KEY = "sk-ant-api03-" + "a1B2c3D4" * 8


@pytest.fixture
def side(world, project, root):
    folder = Path(
        world.fork("fork", root, "--name", "side", "--prompt", "mend the walrus").row["cwd"]
    )
    world.forkmux("wait", "side")
    edit(folder, APP, "line 5", "wrong")
    write(folder, {"settings.py": f"KEY = '{KEY}'\n"})
    return folder


def review(world, *arguments):
    return world.forkmux("review", "side", "--json", *arguments).json


def collected(world):
    return eventually(lambda: not (found := review(world))["reviewers"] and found, world.describe)


@pytest.mark.parametrize("agent", ["practice", "claude", "codex", "gemini", "opencode"])
def test_findings_come_back_as_drafts_that_are_sent_only_if_kept(world, side, monkeypatch, agent):
    world.install(agent)
    scripted.scripted_setup(agent).trust(world.home, side)
    answering(monkeypatch, f"1. `{side}/{APP}:6`: It is wrong.\n2. app.py:2-3: A matter of taste.")
    assert review(world, "--ask", agent)["reviewers"] == ["side--review"]
    asked = world.request("You are reviewing")
    assert asked.agent == agent
    assert "mend the walrus" in asked.prompt
    assert "    6 +wrong" in asked.prompt
    assert KEY not in asked.prompt
    assert not any("the plum" in text for text in asked.texts("user"))

    write(side, {APP: "a new top\n" + read(side)[APP]})
    taste, wrong = collected(world)["comments"]
    facts = [wrong[key] for key in ("path", "line", "code", "text", "state", "author")]
    assert facts == [APP, 7, "wrong", "It is wrong.", "draft", agent]
    reviewer = world.conversation("side--review")
    assert (reviewer["task"], reviewer["attention"]) == ("Review the changes of side.", None)
    assert reviewer["status"] == "closed"

    assert "once you keep it" in world.forkmux("review", "side", "--send", code=1).err
    sent = review(world, "--keep", wrong["id"], "--send")["message"]["text"]
    assert ("It is wrong." in sent, taste["text"] in sent) == (True, False)
    assert len(review(world)["comments"]) == 2


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "opencode"])
def test_the_reviewer_cannot_write_though_the_author_may(world, project, monkeypatch, agent):
    world.install(agent)
    root = world.start()
    root.ask("hello")
    world.fork("branch", root, "--name", "side", "--mode", "bypass")
    answering(monkeypatch, "No findings.", after_running="touch written")
    review(world, "--ask", agent)

    def has_tried():
        is_asking = world.conversation("side--review")["status"] == "waiting"
        return is_asking or any(r.agent == agent and r.texts("tool") for r in world.model.requests)

    world.request("You are reviewing")
    eventually(has_tried, world.describe)
    assert not (project / "written").exists()


def test_findings_outlast_a_later_question_to_the_reviewer(world, side, monkeypatch):
    answering(monkeypatch, f"{APP}:6: It is wrong.")
    review(world, "--ask", "practice")
    world.forkmux("wait", "side--review")
    world.forkmux("send", "side--review", "are you sure?")
    world.forkmux("wait", "side--review")
    assert [comment["text"] for comment in collected(world)["comments"]] == ["It is wrong."]


def test_a_reviewer_that_is_closed_early_is_reported_once(world, side, monkeypatch):
    answering(monkeypatch, None)
    review(world, "--ask", "practice")
    world.request("You are reviewing")
    assert "have not come yet" in world.forkmux("review", "side").out
    world.forkmux("stop", "side--review")
    assert "side--review gave no opinion" in world.forkmux("review", "side").err
    assert world.forkmux("review", "side").err == ""


def test_a_large_change_is_cut_to_whole_files_and_the_rest_is_named(world, side):
    write(side, {"big.txt": "a line of a file\n" * 20_000})
    review(world, "--ask", "practice")
    prompt = world.request("You are reviewing").prompt
    assert "+wrong" in prompt
    assert "Read them:\nbig.txt" in prompt
