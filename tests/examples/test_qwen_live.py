"""The example plugin on the real Qwen Code. It takes seconds to start, so each test is long."""

import json

import pytest

from forkmux.agents.catalog import Catalog
from forkmux.system.waiting import until
from forkmux.testing import contract
from rig import Chat, eventually
from rig.mcp_client import call
from rig.plugins import QWEN

extended = pytest.mark.extended
JOINER = "\u2060"


@pytest.fixture(autouse=True)
def qwen(world, plugins):
    world.install("qwen")


def said(request):
    return [(role, text.strip()) for role, text in request.messages if role != "system"]


def exchange(*prompts):
    return [pair for p in prompts for pair in (("user", p), ("assistant", f"ECHO: {p}"))]


def turns(world, ref):
    return world.forkmux("read", ref, "--turns", "99", "--json").json["turns"]


def change_settings(world, **sections):
    path = world.home / ".qwen/settings.json"
    settings = json.loads(path.read_text())
    path.write_text(
        json.dumps(settings | {k: settings.get(k, {}) | v for k, v in sections.items()})
    )


@pytest.mark.extended
def test_it_passes_the_checks_that_every_fork_depends_on(world, plugins):
    script = "from forkmux.testing.contract import *; verify('qwen', *checks('qwen', quick=True))"
    world.run(plugins.python, "-c", script)


@extended
def test_it_passes_every_check_of_the_contract(world, plugins):
    assert contract.checks("qwen") == list(contract.CHECKS)
    script = "from forkmux.testing.contract import *; verify('qwen', *CHECKS)"
    world.run(plugins.python, "-c", script, timeout=540)


@extended
def test_its_own_test_file_passes(world, plugins):
    test = f"{QWEN}/tests/test_contract.py::test_contract[is found]"
    ran = world.run(plugins.python, "-m", "pytest", "-p", "no:cacheprovider", test)
    assert "1 passed" in ran.out


@extended
def test_it_forks_itself_through_mcp(world):
    world.set_up("--mcp")
    caller = world.start("qwen")
    caller.ask("remember the plum")
    call(caller, "fork", name="side", prompt="which fruit")
    (done,) = call(caller, "wait", refs=["side"])["conversations"]
    assert done["answer"] == "ECHO: which fruit"
    assert said(world.request_for("which fruit"))[:2] == exchange("remember the plum")


@extended
def test_two_in_one_folder_are_told_apart_after_clear_and_resume(world):
    change_settings(world, agents={"crossSessionMessaging": False})
    one, other = world.start("qwen"), world.start("qwen")
    one.ask("remember the plum")
    other.ask("remember the pear")
    first = one.now()["agent_id"]
    world.fork("child", one, "--place", "window", "which fruit")
    assert said(world.request("which fruit"))[:-1] == exchange("remember the plum")

    one.enter("/clear ")
    eventually(lambda: (one.now() or {}).get("agent_id") not in (None, first), one.screen)
    one.hides("remember the plum")
    one.ask("remember the fig")
    world.fork("child", one, "--place", "window", "and after that")
    assert said(world.request("and after that"))[:-1] == exchange("remember the fig")

    one.enter(f"/resume {first} ")
    eventually(lambda: (one.now() or {}).get("agent_id") == first, one.screen)
    assert [turn["prompt"] for turn in turns(world, other.id)] == ["remember the pear"]


@extended
def test_every_message_reaches_the_model_as_words(world):
    parent = world.start("qwen")
    parent.ask("remember the plum")
    child = world.fork("child", parent, "--", "/clear @README.md")
    texts = ["!touch ran", "?", "?btw why", "/quit", "quit", "README.md", "see @READ", "end\\"]
    texts += ["try /he", "many\n" * 30 + "lines"]
    for text in texts:
        world.forkmux("wait", child.name)
        world.forkmux("send", child.name, "--", text)
    world.forkmux("wait", child.name)

    expected = ["remember the plum", "/clear @README.md", *texts]
    got = [text.replace(JOINER, "") for text in world.model.requests[-1].texts("user")]
    assert [text.strip() for text in got] == expected
    assert [turn["prompt"].strip() for turn in turns(world, child.name)] == expected
    assert not (world.project / "ran").exists()


@extended
def test_a_message_keeps_the_exact_draft_and_answers_no_dialog(world):
    parent = world.start("qwen", size=(80, 40))
    parent.ask("remember the plum")
    draft = "漢字 " + "a long line " * 12 + "\n  indented"
    parent.paste(draft)
    parent.shows("indented")
    parent.keys("Up", "C-a")
    world.forkmux("send", parent.id, "RUN: touch approved")
    parent.becomes("waiting")
    asked = world.glance(parent.id, lambda app, view: view.agent.observer.dialog(view.instance))
    assert asked.text == "Allow execution of: 'touch'?"
    assert "Queued" in world.forkmux("send", parent.id, "1").out
    world.forkmux("wait", parent.id, code=3)
    assert not (world.project / "approved").exists()

    parent.answer("Enter")
    world.request_for("1")
    world.forkmux("wait", parent.id)
    parent.shows("indented")
    parent.keys("Enter")
    assert world.request("indented").texts("user")[-2:] == ["1", draft]


@extended
def test_a_suggestion_is_no_draft(world, monkeypatch):
    def suggest(setup, request):
        return "run the tests" if "SUGGESTION" in request.prompt else None

    monkeypatch.setattr("forkmux_qwen.scripted.Setup.aside", suggest)
    change_settings(world, ui={"enableFollowupSuggestions": True})
    parent = world.start("qwen")
    parent.ask("one")
    parent.ask("two")
    parent.shows("> run the tests")
    assert parent.draft() == ""

    parent.type_draft("@my own")
    parent.keys("C-a", "C-d")
    eventually(lambda: parent.draft() == "my own", parent.screen)


@extended
def test_a_fork_has_what_is_left_after_a_compaction_and_a_rewind(world, monkeypatch):
    def summarise(setup, request):
        return "<state_snapshot>fruit</state_snapshot>" if "summar" in request.prompt else None

    monkeypatch.setattr("forkmux_qwen.scripted.Setup.aside", summarise)
    parent = world.start("qwen")
    parent.ask("remember the plum")
    parent.ask("remember the pear")
    parent.keys("Escape")
    parent.shows("again to rewind")
    parent.keys("Escape")
    parent.answer("Enter", "Esc to cancel")
    parent.answer("Enter", "Rewind to:")
    parent.clear_draft("remember the pear")
    assert [turn["prompt"] for turn in turns(world, parent.id)] == ["remember the plum"]
    world.fork("child", parent, "--place", "window", "after the rewind")
    assert said(world.request("after the rewind"))[:-1] == exchange("remember the plum")

    parent.enter("/compress ")
    parent.shows("compressed from")  # which it saves in the background
    saved = list(world.home.glob(".qwen/projects/*/chats/*.jsonl"))
    eventually(lambda: any('"chat_compression"' in path.read_text() for path in saved))
    world.fork("child", parent, "--place", "window", "after that")
    parent.ask("and here")
    assert "<state_snapshot>" in world.request("after that").texts("user")[0]
    assert said(world.request("after that"))[:-1] == said(world.request("and here"))[:-1]


@extended
def test_vim_mode_takes_a_message_and_a_trust_dialog_does_not(world):
    change_settings(world, general={"vimMode": True}, security={"folderTrust": {"enabled": True}})
    trusted = world.home / ".qwen/trustedFolders.json"
    trusted.write_text(json.dumps({str(world.project): "TRUST_FOLDER"}))
    parent = Chat(world, "qwen", world.open("qwen").id).becomes("idle")
    parent.shows("-- NORMAL --")
    world.forkmux("send", parent.id, "remember the plum")
    world.forkmux("wait", parent.id)

    def has_answer():
        return trusted.read_text().count("TRUST_") > 1

    def takes_enter():
        fork.keys("Enter")
        return until(has_answer, 10)

    fork = world.fork("fork", parent, "--prompt", "which fruit").becomes("waiting")
    assert "Queued" in world.forkmux("send", fork.name, "1").out  # which is also the key for yes
    assert len(json.loads(trusted.read_text())) == 1
    # Not `answer`: the dialog stays up while Qwen Code restarts, and would get a second Enter.
    eventually(takes_enter, fork.screen)
    assert said(world.request_for("1"))[:-1] == exchange("remember the plum", "which fruit")


@extended
def test_shell_mode_an_attachment_and_a_folded_paste_hold_a_message_back(world, put):
    parent = world.start("qwen")
    parent.ask("hello")
    parent.keys("!")
    parent.shows("shell mode enabled")
    assert "Queued" in world.forkmux("send", parent.id, "touch ran").out
    parent.keys("Escape")
    world.request_for("touch ran")
    world.forkmux("wait", parent.id)

    parent.paste("line\n" * 30)
    parent.shows("[Pasted Content")
    assert "Queued" in world.forkmux("send", parent.id, "afterwards").out
    parent.keys("Enter")
    assert world.request_for("afterwards").texts("user")[-2].count("line") == 30
    world.forkmux("wait", parent.id)

    parent.paste(str(put("picture.png", b"\x89PNG\r\n\x1a\n")))
    parent.shows("Attachments:")
    assert "Queued" in world.forkmux("send", parent.id, "with no picture").out


@extended
def test_a_fork_has_its_parents_model_mode_and_restrictions_but_no_grant(world):
    flags = "--yolo", "-m", "two", "--exclude-tools", "glob", "--allowed-tools", "edit"
    parent = world.start("qwen", *flags)
    parent.ask("remember the plum")
    for label in ("plan mode", "Ask permissions", "auto-accept edits", "Auto mode", "YOLO mode"):
        parent.keys("BTab")
        parent.shows(f"{label} (shift")
        child = world.fork("child", parent, "--place", "window", f"in {label}")
        request = world.request(f"in {label}")
        child.shows(f"{label} (shift")
        tools = [tool["function"]["name"] for tool in request.body["tools"]]
        assert (request.model, "glob" in tools, "read_file" in tools) == ("two", False, True)
        assert world.commands("--resume")
        assert not [line for line in world.commands("--resume") if "--allowed-tools" in line]
        world.forkmux("stop", child.name)

    child = world.fork("child", parent, "--place", "window", "--name", "kid").ready()
    child.shows("YOLO mode (shift")
    child.keys("BTab")
    child.shows("plan mode (shift")
    world.forkmux("stop", "kid")
    world.forkmux("send", "kid", "back again")
    world.chat("kid").shows("plan mode (shift")

    parent.keys("?")  # the list of shortcuts hides the mode
    parent.shows("for shell mode")
    world.fork("child", parent, "--place", "window").shows("plan mode (shift")


@extended
def test_it_forks_itself_by_a_tool_call_and_by_slash_child(world):
    world.set_up()
    parent = world.start("qwen", "--yolo")
    parent.ask("remember the plum")
    parent.ask("RUN: child --place window --name kid which fruit")
    assert said(world.request_for("which fruit"))[:2] == exchange("remember the plum")
    world.forkmux("wait", "kid")

    parent.enter("/child --place window --name other and !{touch ran}")
    assert said(world.request_for("and !{touch ran}"))[:2] == exchange("remember the plum")
    parent.shows("blocked")
    assert not [r for r in world.model.requests if "needs hooks" in str(r.messages)]
    assert len(world.conversations()) == 3
    assert not (world.project / "ran").exists()

    world.forkmux("setup", "--uninstall", "--yes")
    assert "forkmux" not in (world.home / ".qwen/settings.json").read_text()


@extended
def test_a_fork_in_a_worktree_is_told_so_and_an_empty_fork_starts(world):
    folder = world.repository("a.b 漢🙂")
    parent = world.start("qwen", cwd=folder)
    parent.ask("remember the plum")
    fork = world.fork("fork", parent, "--lane", "docs/", "--prompt", "where now")
    told = " ".join(world.request("where now").texts("system"))
    assert fork.row["worktree"]["branch"] in told
    world.forkmux("wait", fork.name)
    assert [t["prompt"] for t in turns(world, fork.name)] == ["remember the plum", "where now"]

    world.fork("child", parent, "--at", "0", "from nothing")
    assert said(world.request("from nothing")) == [("user", "from nothing")]


@extended
def test_turns_have_checkpoints_and_tokens(world):
    world.set_up()
    parent = world.start("qwen", "--yolo")
    parent.ask("RUN: echo one > one.txt")
    parent.ask("RUN: echo two > two.txt")

    fork = world.fork("fork", parent, "--at", "1", "--files", "then")
    files = world.run("ls", cwd=fork.row["cwd"]).out.split()
    assert files == ["README.md", "one.txt"]
    counted = Catalog({}).get("qwen", world.env).history
    used = [turn.tokens for turn in counted.turns(counted.find(parent.now()["agent_id"]))]
    assert sum(used) == sum(usage.total for _, usage in world.model.reported)
    moments = "".join(path.read_text() for path in world.state.glob("checkpoints/*/*.jsonl"))
    assert (moments.count('"start"'), moments.count('"end"')) == (2, 2)


@extended
def test_one_call_has_no_tools_and_leaves_no_conversation(world):
    agent = Catalog({}).get("qwen", world.env)
    answer = agent.asker.ask_once(f"/help @{world.project}/README.md", 120)
    assert answer.replace(JOINER, "").split() == ["ECHO:", "/help", f"@{world.project}/README.md"]
    assert [request.body.get("tools") or [] for request in world.model.requests] == [[]]
    assert list(agent.history.stored()) == []


@extended
@pytest.mark.parametrize("other", ["claude", "codex"])
def test_history_goes_to_another_agent_and_back(world, other):
    world.install(other)
    world.set_up()
    parent = world.start("qwen")
    parent.ask("remember the plum")
    options = "--context", "history", "--place", "window"
    there = world.fork("child", parent, "--to", other, *options, "over there")
    assert said(world.request("over there"))[:-1] == exchange("remember the plum")
    world.forkmux("wait", there.name)
    world.fork("child", there, "--to", "qwen", *options, "back home")
    request = world.request("back home")
    assert request.agent == "qwen"
    assert said(request)[:-1] == exchange("remember the plum", "over there")
