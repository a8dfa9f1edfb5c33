"""What is particular to Gemini CLI, on the real program. It starts slowly, so tests are long."""

import json
import re

import pytest

from forkmux.agents.base import Handle
from forkmux.agents.catalog import Catalog
from rig.waiting import eventually


@pytest.fixture
def gemini(world):
    world.install("gemini")
    return Catalog({}).get("gemini", world.env)


def prompts(gemini, row):
    return [turn.prompt for turn in gemini.history.turns(Handle(row["agent_id"], row["cwd"]))]


@pytest.mark.extended
def test_parent_and_fork_survive_later_starts_even_if_the_parent_lost_its_header(world, gemini):
    parent = world.start("gemini")
    chats = world.home / ".gemini/tmp/proj/chats"
    (empty,) = eventually(lambda: list(chats.glob("*.jsonl")), parent.screen)
    other = world.start("gemini")
    eventually(lambda: not empty.exists(), other.screen)  # every start deletes empty transcripts
    assert parent.now()["agent_id"] is None

    parent.ask("the word is plum")
    other.ask("the word is fig")
    assert b"sessionId" not in empty.read_bytes()
    fork = world.fork("child", parent, "which word?")
    assert world.request("which word?").texts("user") == ["the word is plum", "which word?"]
    fork.becomes("idle")

    before = set(chats.iterdir())
    assert gemini.asker.ask_once("/about this", 120) == "ECHO: \u2060/about this"
    assert not world.request("/about this").has_tools
    listed = world.run("gemini", "--list-sessions")
    assert set(chats.iterdir()) == before
    assert parent.now()["agent_id"] in listed.out + listed.err
    assert prompts(gemini, parent.now()) == ["the word is plum"]
    assert prompts(gemini, fork.now()) == ["the word is plum", "which word?"]
    assert len(list(gemini.history.stored())) == 3


@pytest.mark.extended
def test_it_is_followed_through_compaction_clear_and_resume_without_hooks(world, gemini):
    chat = world.start("gemini", "--model=gemini-2.5-pro")
    bulk = " ".join(f"word{number}" for number in range(3000))
    world.forkmux("send", chat.id, bulk)
    world.forkmux("wait", chat.id)
    for prompt in ("two", "RUN: pwd", "four"):
        chat.ask(prompt)
    first = chat.now()
    chat.enter("/compress")
    chat.shows("Chat history compressed")
    assert chat.ask("five").texts("user")[0].startswith("<state_snapshot>")
    assert prompts(gemini, first) == [bulk, "two", "RUN: pwd", "four", "five"]

    chat.press_until("BTab", "auto-accept edits")
    chat.press_until("BTab", "to manual")
    fork = world.fork("branch", chat, "--at", "2", "--prompt", "from two")
    request = world.request("from two")
    assert (request.model, request.texts("user")) == ("gemini-2.5-pro", [bulk, "two", "from two"])
    fork.shows(re.compile(r"plan \S+ to manual"))
    world.forkmux("rm", fork.name, "--yes")

    chat.enter("/clear")
    cleared = eventually(
        lambda: (row := chat.now())["agent_id"] not in (None, first["agent_id"]) and row,
        chat.screen,
    )
    chat.becomes("idle").ask("afresh")
    assert chat.now()["agent_id"] == cleared["agent_id"]
    assert prompts(gemini, cleared) == ["afresh"]

    chat.enter("/resume")
    chat.becomes("waiting").shows("#2")
    chat.keys("Down")
    chat.shows("❯ #2")
    chat.keys("Enter")
    chat.shows("ECHO: five")
    assert chat.now()["agent_id"] is None  # and not the conversation that it left
    chat.becomes("idle").ask("back again")
    assert chat.now()["agent_id"] == first["agent_id"]


@pytest.mark.extended
def test_the_extension_names_a_new_conversation_and_forks_with_no_model_call(world, gemini):
    world.set_up()
    chat = world.start("gemini")
    eventually(lambda: chat.now()["agent_id"], chat.screen)
    chat.ask("the word is plum")
    chat.enter('/child --name kid it\'s $(touch ran) "quoted"')
    request = world.request("quoted")
    assert request.texts("user") == ["the word is plum", 'it\'s $(touch ran) "quoted"']
    assert world.conversation("kid")["parent"] == chat.now()["id"]
    assert chat.becomes("idle").ask("next").texts("user") == ["the word is plum", "next"]
    assert len(world.model.requests) == 3
    assert not (world.project / "ran").exists()


@pytest.mark.extended
def test_a_prompt_waits_behind_the_trust_dialog_and_then_arrives_as_words(world, gemini):
    settings = world.home / ".gemini/settings.json"
    vim = json.loads(settings.read_text())
    vim["general"]["vimMode"] = True
    settings.write_text(json.dumps(vim))
    (world.home / ".gemini/trustedFolders.json").unlink()
    parent = world.start()
    parent.ask("the word is plum")
    fork = world.fork(
        "branch", parent, "--to", "gemini", "--context", "history", "--prompt", "/about"
    )
    fork.becomes("waiting").shows("trust")
    assert [r for r in world.model.requests if r.agent == "gemini"] == []
    fork.answer("Enter")
    assert world.request("/about").texts("user") == ["the word is plum", "\u2060/about"]

    fork.becomes("idle").paste("a folded\n" * 9 + "draft")
    fork.shows("[Pasted Text: 10 lines]")
    fork.keys("Escape")
    fork.shows("[NORMAL]")
    long = "\n".join(f"line {number:40}" for number in range(6600))
    for text, arrives in [
        ("read @README.md", "read \\@README.md"),
        ("./README.md", "\u2060./README.md"),
        ("@dataclass\tby a@example.com \\", "@dataclass\tby a@example.com \\"),
        ("this will FAIL", "this will FAIL"),
        (long, long),
    ]:
        before = len(world.model.requests)
        world.forkmux("send", fork.name, "--prompt-file", "-", stdin=text)
        world.forkmux("wait", fork.name, code=1 if text.endswith("FAIL") else 0)
        assert [request.prompt for request in world.model.requests[before:]] == [arrives]
        assert prompts(gemini, fork.now())[-1] == text
    fork.keys("Enter")
    assert world.request("a folded").prompt == "a folded\n" * 9 + "draft"


@pytest.mark.extended
def test_a_child_made_by_a_tool_call_in_a_small_window_has_none_of_the_tools_variables(world):
    world.install("gemini")
    path = world.home / ".gemini/settings.json"
    settings = json.loads(path.read_text())
    del settings["tools"]  # so that the call runs on a pseudo-terminal, as it does by default
    path.write_text(json.dumps(settings))
    parent = world.start("gemini", "--yolo", size=(80, 24), env={"COLORTERM": "truecolor"})
    parent.say("RUN: child --name kid take over")
    request = world.request_for("take over")
    assert "interrupted" in request.texts("tool")[0]
    world.forkmux("wait", "kid")
    assert len(world.conversations()) == 2

    kid = world.chat("kid")
    kid.shows("YOLO")
    variables = kid.program.environ()
    assert not [name for name in variables if name.startswith(("GIT_CONFIG_KEY", "GEMINI_CLI"))]


@pytest.mark.extended
def test_a_root_whose_only_prompt_failed_is_revived_with_that_prompt(world, gemini):
    root = world.start("gemini")
    root.say("a long task FAIL")
    root.shows("API Error")
    world.forkmux("rename", root.becomes("idle").id, "failed")
    world.cut_the_power()  # as it quits, Gemini CLI itself deletes such a transcript

    world.forkmux("send", "failed", "once more")

    assert world.request("once more").texts("user") == ["a long task FAIL", "once more"]
    assert [row["name"] for row in world.conversations()] == ["failed"]
