"""What is particular to Copilot CLI, on the real program."""

import json
import re

import pytest

from forkmux.agents.catalog import Catalog
from forkmux.model.forkmux_words import JOINER
from rig import eventually
from rig.limits import last_turn

extended = pytest.mark.extended


@pytest.fixture(autouse=True)
def installed(world):
    world.install("copilot")


def as_sent(request):
    """The last message as it went over the wire, less the date in front of it."""
    return request.body["messages"][-1]["content"].partition("</current_datetime>\n\n")[2]


def runs_unasked(world, name, command):
    world.forkmux("send", name, f"RUN: {command}")
    return {0: True, 3: False}[world.forkmux("wait", name, code=None).code]


@pytest.mark.extended
def test_child_forks_its_own_conversation_when_typed_and_when_run_as_a_tool(world):
    world.set_up()
    chat = world.start("copilot", "--allow-all")
    other = world.start("copilot")
    chat.ask("remember the plum")
    other.ask("the word is fig")

    before = len(world.model.requests)
    chat.enter("/child --name typed which 'fruit'?")
    assert world.request_for("which 'fruit'?").texts("user")[0] == "remember the plum"
    chat.shows("Opened typed")
    assert len(world.model.requests) == before + 1
    world.forkmux("stop", "typed")

    chat.say("RUN: child --name called go on")
    request = world.request_for("go on")
    assert request.texts("user") == ["remember the plum", "RUN: child --name called go on", "go on"]
    assert "forked" in request.texts("tool")[-1]
    assert "do not run it again" in "".join(request.texts("system"))
    inherited = world.chat("called").program.environ()
    assert not [n for n in inherited if re.match("GIT_(ASK|OPT|CONFIG_[CKV])|COPILOT_(CLI|AG)", n)]


@extended
def test_it_is_followed_through_new_resume_fork_clear_and_restart(world):
    chat = world.start("copilot", size=(60, 30))
    seen = [chat.now()["agent_id"]]

    def moves(command):
        chat.enter(f"{command} ")
        eventually(lambda: (chat.now() or {}).get("agent_id") not in (None, seen[-1]), chat.screen)
        seen.append(chat.becomes("idle").now()["agent_id"])

    def knows(prompt):
        fork = world.fork("branch", chat, "--prompt", prompt)
        said = world.request_for(prompt).texts("user")[:-1]
        world.forkmux("stop", fork.name)
        return said

    chat.ask("remember the plum")
    moves("/new")
    assert "no history" in world.forkmux("child", "--from", chat.id, "hello", code=1).err
    chat.ask("the word is fig")
    assert knows("after new") == ["the word is fig"]
    moves(f"/resume {seen[0]}")
    assert seen[-1] == seen[0]
    moves("/fork")
    chat.ask("in its own fork")
    assert knows("after fork") == ["remember the plum", "in its own fork"]
    moves("/clear")
    assert len(set(seen)) == 4

    chat.ask("before the restart")
    chat.enter("/restart ")
    eventually(lambda: len(world.commands("--session-id")) == 1, chat.screen)
    chat.becomes("idle").ready()
    moves("/new")
    chat.ask("after the restart")
    assert knows("at last") == ["after the restart"]


@extended
def test_text_stays_text_as_a_first_prompt_and_around_a_draft(world):
    world.set_up()
    first = "!touch ran\tand see @README.md, or /child"
    fresh = "branch", "--no-fork", "--to=copilot", "--json", "--prompt", first
    fork = world.chat(world.forkmux(*fresh).json)
    world.forkmux("wait", fork.name)
    assert as_sent(world.model.requests[0]).replace(JOINER, "") == first

    fork.type_draft("two-line\ndraft")
    lines = "\n".join(f"line {number}" for number in range(40))
    for text in (
        "/usage",
        "exit",
        "& go",
        "see @README.md",
        "@property",
        "use /child",
        "a\\",
        lines,
    ):
        before = len(world.model.requests)
        world.forkmux("send", fork.name, "--prompt-file", "-", stdin=text)
        world.forkmux("wait", fork.name)
        assert as_sent(world.model.requests[before]).replace(JOINER, "") == text
        assert last_turn(fork).prompt == text

    long = " ".join(f"word{number}" for number in range(30_000))
    world.forkmux("send", fork.name, "--prompt-file", "-", stdin=long)
    world.forkmux("wait", fork.name)
    saved = re.search(r'<pasted_content file="(.*?)"', world.model.requests[-1].prompt)[1]
    assert (world.root / saved).read_text().strip() == long
    assert last_turn(fork).prompt == long

    assert not list(world.home.rglob("ran"))
    assert [row["name"] for row in world.conversations()] == [fork.name]
    eventually(lambda: fork.draft() == "two-line\ndraft", fork.screen)

    fork.keys("C-s")
    fork.shows("stashed")
    fork.type_draft("a second draft")
    assert "Queued" in world.forkmux("send", fork.name, "later").out
    fork.keys("C-u")
    world.request_for("later")
    eventually(lambda: fork.draft() == "two-line\ndraft", fork.screen)


@extended
def test_a_fork_has_the_present_mode_and_a_narrowed_one_keeps_only_the_denials(world):
    rules = "--allow-tool", "shell(touch)", "--deny-tool", "shell(mkdir)", "shell(rmdir)"
    chat = world.start("copilot", *rules)
    chat.ask("remember the plum")
    chat.enter("/allow-all ")
    chat.shows("· Allow All")
    eventually(lambda: "permissions_changed" in log_of(world, chat).read_text())

    world.fork("branch", chat, "--name=same")
    assert runs_unasked(world, "same", "cp README.md copy")
    world.forkmux("stop", "same")

    narrowed = world.fork("branch", chat, "--name=narrowed", "--mode=ask")
    for denied in ("mkdir", "rmdir"):
        assert runs_unasked(world, "narrowed", f"{denied} made")
        assert f"shell({denied})" in world.model.requests[-1].texts("tool")[-1]
    assert not runs_unasked(world, "narrowed", "touch unasked")
    narrowed.answer("Escape")
    narrowed.becomes("idle").keys("BTab")
    narrowed.shows("Plan ·")
    world.forkmux("stop", "narrowed")
    world.forkmux("send", "narrowed", "back again")
    world.chat("narrowed").shows("Plan · Manual")
    world.forkmux("stop", "narrowed")

    chat.enter("/allow-all off ")
    chat.shows("· Manual")
    world.fork("branch", chat, "--name=after")
    assert runs_unasked(world, "after", "touch granted")
    assert not runs_unasked(world, "after", "cp README.md second")
    assert [path.name for path in sorted(world.project.glob("[a-z]*"))] == ["copy", "granted"]


def log_of(world, chat):
    return world.home / ".copilot/session-state" / chat.now()["agent_id"] / "events.jsonl"


@extended
def test_the_users_defaults_do_not_widen_a_fork(world):
    wide = {"defaultPermissionMode": "allow-all", "defaultMode": "autopilot"}
    (world.home / ".copilot/settings.json").write_text(json.dumps(wide))
    new = "new", "side", "--to=copilot", "--mode=ask"
    world.forkmux(*new, env={"COPILOT_ALLOW_ALL": "1"})
    assert not runs_unasked(world, "side", "touch unasked")


@extended
def test_a_fork_has_all_tools_only_until_the_parent_resets_them(world):
    chat = world.start("copilot", "--allow-all-tools")
    chat.ask("remember the plum")
    world.fork("branch", chat, "--name=before")
    assert runs_unasked(world, "before", "mkdir before")
    world.forkmux("stop", "before")
    chat.enter("/reset-allowed-tools ")
    chat.say("RUN: mkdir asked")
    chat.becomes("waiting")
    world.fork("branch", chat, "--name=after")
    assert not runs_unasked(world, "after", "mkdir after")


@extended
def test_an_untrusted_repositorys_worktree_asks_and_its_prompt_waits(world):
    folder = world.repository("unknown")
    new = "new", "side", "--to=copilot", "--prompt=hello"
    world.forkmux(*new, cwd=folder, code=None)
    chat = world.chat("side").becomes("waiting")
    assert chat.now()["attention"]["detail"] == "Do you trust the files in this folder?"
    assert world.model.requests == []
    chat.answer("Enter")
    world.request("hello")


@extended
@pytest.mark.parametrize("other", ["claude", "codex"])
def test_its_history_goes_to_another_agent_and_back(world, other):
    world.install(other)
    chat = world.start("copilot")
    chat.ask("RUN: cat README.md")
    history = "--context=history", "--wait", "--prompt"
    there = world.fork("branch", chat, f"--to={other}", *history, "and there")
    assert "cat README.md" in "".join(world.request("and there").texts("assistant"))
    world.fork("branch", there, "--to=copilot", *history, "and back")
    request = world.request_for("and back")
    assert request.agent == "copilot"
    assert request.texts("user") == ["RUN: cat README.md", "and there", "and back"]
    assert request.texts("assistant")[-1] == "ECHO: and there"


@extended
def test_one_call_has_no_tools_and_leaves_no_session(world):
    copilot = Catalog({}).get("copilot", world.env)
    assert copilot.asker.ask_once("RUN: touch ran", 80) == "ECHO: RUN: touch ran"
    assert [request.has_tools for request in world.model.requests] == [False]
    assert list(world.home.glob(".copilot/session-state/[!.]*")) == []


@extended
def test_a_fork_has_its_parents_model_unless_it_is_given_another_or_a_provider(world):
    offline = " ".join(f"{k}={v}" for k, v in world.env.items() if k.startswith("COPILOT_"))
    command = f"{offline.replace('scripted-model', 'others')} copilot"
    world.configure(f'[providers.other]\nargv = "{command}"')
    chat = world.start("copilot", "--model=parents")
    chat.ask("remember the plum")
    for model, *options in (("parents",), ("chosen", "--model=chosen"), ("others", "--to=other")):
        fork = world.fork("branch", chat, *options, "--prompt", f"as {model}")
        request = world.request_for(f"as {model}")
        assert (request.model, request.texts("user")[0]) == (model, "remember the plum")
        world.forkmux("stop", fork.name)


@extended
def test_each_turn_has_its_checkpoint_with_a_subagent_a_remark_and_an_interrupt(world):
    world.script("until-there", 'while ! test -e "$1"; do sleep 0.1; done')
    world.set_up()
    chat = world.start("copilot", "--allow-all")
    chat.ask("RUN: echo 1 >one.txt")
    (world.project / "mine.txt").write_text("by hand\n")
    task = {"description": "d", "name": "n", "agent_type": "task", "prompt": "RUN: touch sub.txt"}
    # Escaped, so that only the subagent's prompt is a script for a command.
    chat.ask("TOOL: task " + json.dumps(task).replace("RUN", r"\u0052UN"))

    chat.say("RUN: until-there ~/go; touch late.txt")
    eventually(lambda: world.commands("bin/until-there"), chat.screen)
    chat.say("mind the plum")  # which sends the command to the background
    chat.shows("ECHO: mind the plum")
    (world.home / "go").touch()
    chat.shows("Read shell output")
    eventually(lambda: last_turn(chat).answer.startswith("DONE"), chat.screen)
    chat.becomes("idle")

    chat.say("RUN: touch half.txt; tail -f README.md")
    eventually(lambda: "tail" in world.programs(), chat.screen)
    chat.interrupt()
    chat.ask("RUN: touch last.txt")

    turns = world.forkmux("log", chat.id, "--json").json
    assert [turn["files"] for turn in turns[:2]] == [["one.txt"], ["sub.txt"]]
    assert [turn["doubt"] for turn in turns[:2]] == [None, None]
    assert [turn["files"] for turn in turns[3:]] == [["half.txt"], ["last.txt"]]
    assert turns[1]["edited_before"] == ["mine.txt"]
    assert "mind the plum" in world.forkmux("brief", chat.id).out

    rewound = world.chat(world.forkmux("rewind", chat.id, "--at=1", "--yes", "--json").json)
    assert rewound.ready().ask("what now?").texts("user") == ["RUN: echo 1 >one.txt", "what now?"]
    assert not (world.project / "sub.txt").exists()
