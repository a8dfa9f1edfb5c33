"""What is particular to Pi, on the real program."""

import json
from pathlib import Path

import pytest

from forkmux.agents.catalog import Catalog
from forkmux.model.conversation import Settings
from rig import eventually
from rig.limits import hit_limit, last_turn
from rig.repositories import commit, write

extended = pytest.mark.extended
READING = ["read", "grep", "find", "ls"]
USUAL = ["read", "bash", "edit", "write"]
SPECIAL = ["!touch ran", "/new", "@README.md", "--version", "see @READ", "a line\\"]
GUARD = """export default (pi) => pi.on("tool_call", async (_, ctx) => (
  { block: !(await ctx.ui.confirm("Run this call?", "It may write.")) }))"""


@pytest.fixture
def parent(world):
    world.install("pi")
    world.set_up()
    return world.start("pi")


def tools(request):
    return [tool["function"]["name"] for tool in request.body.get("tools", ())]


def first_request(world, source, prompt, *options):
    """That of a child, which is then closed."""
    child = world.fork("child", source, "--place", "window", *options, "--", prompt)
    request = world.request_for(prompt)
    world.forkmux("wait", child.name)
    world.forkmux("stop", child.name)
    return request


def prompts(request):
    return [text.strip() for text in request.texts("user")]


@pytest.mark.extended
def test_its_own_call_and_slash_command_fork_it_and_not_its_neighbour(world, parent):
    other = world.start("pi")
    parent.ask("remember the plum")
    other.ask("remember the pear")
    parent.ask("RUN: child --name called which fruit?")
    request = world.request_for("which fruit?")
    assert prompts(request)[0] == "remember the plum"
    assert "forked" in request.texts("tool")[-1]
    assert tools(request) == USUAL
    variables = world.chat("called").program.environ()
    assert not {"PI_SESSION_ID", "PI_SESSION_FILE", "PI_MODEL", "AI_AGENT"} & variables.keys()

    other.say("think HOLD")
    other.enter("/child --name typed it's $(touch ran)")
    assert prompts(world.request_for("it's $(touch ran)"))[0] == "remember the pear"
    assert other.now()["status"] == "busy"
    assert not (world.project / "ran").exists()


@pytest.mark.extended
def test_forks_keep_the_tools_that_it_was_started_with(world):
    world.install("pi")
    world.set_up()
    parent = world.start("pi", "-t", "read,edit,bash", "-xt", "bash", "--model", "scripted/two")
    parent.ask("remember the plum")
    request = first_request(world, parent, "one", "--name", "kid")
    assert (tools(request), request.model) == (["read", "edit"], "two")
    world.forkmux("send", "kid", "revived")
    assert tools(world.request_for("revived")) == ["read", "edit"]
    assert tools(first_request(world, parent, "fresh", "--no-fork")) == ["read", "edit"]


@extended
def test_a_fork_from_an_agent_that_asks_only_reads_until_the_user_gives_it_more(world):
    world.install("pi")
    source = world.start("practice", "--mode", "ask")
    source.ask("remember the plum")
    opened = world.forkmux("child", "--from", source.id, "--to", "pi", "--name", "kid", "look")
    assert "Its mode is read-only. It would be ask" in opened.err
    assert tools(world.request("look")) == READING
    world.forkmux("wait", "kid")
    widened = first_request(world, "kid", "work", "--dangerously-skip-permissions")
    assert set(tools(widened)) >= set(USUAL)

    flags = "--to", "pi", "--context", "history", "--mode", "bypass", "--name", "unused"
    unused = world.fork("branch", source, *flags).becomes("idle")
    unused.enter("/quit")
    unused.closes()
    world.forkmux("send", "unused", "revived")
    assert tools(world.request_for("revived")) == USUAL


@extended
def test_its_fork_repeats_its_last_request_and_in_another_agent_is_not_in_bypass(world, parent):
    last = parent.ask("RUN: echo plum").body
    first = first_request(world, parent, "one").body
    assert first["messages"][: len(last["messages"])] == last["messages"]
    assert first["tools"] == last["tools"]
    assert "Its mode is edit" in world.forkmux("child", "--from", parent.id, "--to=practice").out


@extended
def test_it_is_followed_through_its_own_commands(world, parent):
    def changes_with(command):
        before = parent.now()["agent_id"]
        parent.enter(command)
        return eventually(lambda: {parent.now()["agent_id"]} - {before, None}, parent.screen).pop()

    parent.ask("remember the plum")
    parent.ask("a wrong turn")
    first = parent.now()["agent_id"]
    parent.enter("/fork")
    parent.shows("Fork from Message")
    parent.keys("Enter")
    parent.clear_draft("a wrong turn")
    assert parent.now()["agent_id"] != first
    assert prompts(first_request(world, parent, "one")) == ["remember the plum", "one"]

    changes_with("/new")
    assert "no history" in world.forkmux("child", "--from", parent.id, code=1).err
    parent.enter("/resume")
    parent.shows("Resume Session")
    parent.type('"a wrong turn"')
    parent.shows('"a wrong turn"')
    parent.keys("Enter")
    eventually(lambda: parent.now()["agent_id"] == first, parent.screen)

    parent.enter("/tree")
    parent.shows("Session Tree")
    parent.press_until("Up", "› • user: a wrong turn")
    parent.keys("Enter")
    parent.answer("Enter", "No summary")
    parent.clear_draft("a wrong turn")
    assert prompts(first_request(world, parent, "two")) == ["remember the plum", "two"]

    parent.enter("/reload")
    parent.shows("Reloaded")
    world.forkmux("send", parent.id, "still there?")
    assert prompts(world.request_for("still there?")) == ["remember the plum", "still there?"]


@extended
def test_without_setup_it_is_found_by_its_footer_or_not_at_all(world):
    plum, pear = world.start("pi", "--tools", "read,ls"), world.start("pi")
    assert "Send it a message" in world.forkmux("child", "--from", plum.id, code=1).err
    plum.ask("remember the plum")
    pear.ask("remember the pear")
    for prompt in ("one", "two"):  # the first child is no rival for the second
        request = first_request(world, plum, prompt)
        assert (prompts(request), tools(request)) == (["remember the plum", prompt], ["read", "ls"])
    world.fork("branch", pear)
    pear.ask("RUN: child from a call")
    assert prompts(world.request_for("from a call"))[0] == "remember the pear"

    plum.enter("/clone")
    plum.shows("Cloned")
    assert plum.now()["agent_id"] is None
    plum.ask("in the clone")
    assert prompts(first_request(world, plum, "three"))[-2] == "in the clone"
    plum.enter("/new")
    plum.shows("New session")
    assert plum.now()["agent_id"] is None


@extended
@pytest.mark.parametrize("has_extension", [True, False])
def test_text_stays_text_and_no_dialog_is_answered(world, has_extension):
    world.install("pi")
    if has_extension:
        world.set_up()
    write(world.home, {"guard.js": GUARD})
    chat = world.start("pi", "-e", "../guard.js")
    chat.ask("hello")
    for text in SPECIAL:
        world.forkmux("send", chat.id, "--", text)
        world.forkmux("wait", chat.id)
        assert last_turn(chat).prompt == text
        assert world.model.requests[-1].prompt.removeprefix("\u2060") == text
    assert not (world.project / "ran").exists()

    chat.say("RUN: touch approved")
    chat.becomes("waiting")
    assert chat.now()["attention"]["detail"].startswith("Run this call?")
    assert "Queued" in world.forkmux("send", chat.id, "yes").out
    world.forkmux("wait", chat.id, code=3)
    chat.answer("Escape")
    world.request_for("yes")
    assert not (world.project / "approved").exists()
    if has_extension:
        world.forkmux("wait", chat.id)
        world.fork("fork", chat, "--prompt", "RUN: touch in-the-fork").becomes("waiting")


@extended
def test_a_first_prompt_and_an_excerpt_stay_text(world, parent):
    parent.ask("hello")
    for text in (*SPECIAL[:4], "/child again", "long " * 60_000 + "end"):
        world.forkmux("branch", "--from", parent.id, "--wait", "--prompt-file=-", stdin=text)
        assert world.model.requests[-1].prompt == text
    assert world.glance(parent.id, lambda _, s: s.agent.input.prefill(s.instance, "!touch ran"))
    parent.shows("touch ran")
    parent.keys("Enter")
    world.request_for("\u2060!touch ran")
    assert not (world.project / "ran").exists()


@extended
def test_it_waits_for_trust_and_a_worktree_has_its_repositorys(world):
    world.install("pi")
    folder = world.repository("untrusted")
    write(folder, {".pi/APPEND_SYSTEM.md": "Mind the quince."})
    commit(world, folder)
    flags = "--to", "pi", "--no-worktree", "--prompt", "hello", "--json"
    chat = world.chat(world.forkmux("new", *flags, cwd=folder).json).becomes("waiting")
    assert chat.now()["attention"]["detail"] == "Trust project folder?"
    assert world.model.requests == []
    chat.answer("Enter")
    world.forkmux("wait", chat.name)
    world.fork("fork", chat, "--prompt", "in a worktree")
    assert "Mind the quince." in json.dumps(world.request_for("in a worktree").body)
    assert json.loads((world.home / ".pi/agent/trust.json").read_text()).keys() == {
        str(world.project),
        str(folder),
    }


@extended
def test_a_fork_keeps_its_model_and_thinking_level_when_it_is_revived(world):
    world.install("pi")
    path = world.home / ".pi/agent/models.json"
    path.write_text(path.read_text().replace('"id"', '"reasoning": true, "id"'))
    world.set_up()
    parent = world.start("pi", "--thinking", "low", "--name", "the parent's")
    parent.ask("hello")
    child = world.fork("child", parent, "--name", "kid", "--model", "scripted/two", "one")
    world.forkmux("wait", "kid")
    assert "the parent's" not in child.screen()
    child.enter("/quit")
    child.closes()
    world.forkmux("send", "kid", "two")
    for request in map(world.request_for, ("one", "two")):
        assert (request.model, request.body["reasoning_effort"]) == ("two", "low")


@extended
def test_at_a_limit_it_ends_the_turn_and_another_agent_goes_on(world):
    world.install("pi")
    world.configure('on_limit = ["practice"]')
    world.set_up()
    chat = world.start("pi")
    for turn_away in (world.model.throttle, world.model.overload):
        turn_away("pi", 2)
        chat.ask(prompt := f"meet a {turn_away.__name__}")
        assert (last_turn(chat).answer, last_turn(chat).error) == (f"ECHO: {prompt}", None)
    hit_limit(chat, "RUN: echo ran-once")
    request = world.request("You are taking over")
    assert (request.agent, "echo ran-once" in request.prompt) == ("practice", True)


@extended
@pytest.mark.parametrize("other", ["claude", "codex"])
def test_its_history_goes_to_another_agent_and_back(world, other, parent):
    world.install(other)
    parent.ask("remember the plum")
    converted = "--context", "history", "--place", "window"
    there = world.fork("child", parent, "--to", other, *converted, "and the pear")
    world.forkmux("wait", there.name)
    said = world.fork("child", there, "--to", "pi", *converted, "which fruits?")
    assert [text.strip() for _, text in world.request("which fruits?").messages] == [
        *("remember the plum", "ECHO: remember the plum", "and the pear", "ECHO: and the pear"),
        "which fruits?",
    ]
    world.forkmux("wait", said.name)
    assert "Could not restore" not in said.screen()


@extended
def test_on_anthropics_api_it_is_forked_during_a_call_and_takes_a_history(world):
    world.install("pi")
    path = world.home / ".pi/agent/models.json"
    config = json.loads(path.read_text().replace('"id"', '"reasoning": true, "id"'))
    config["providers"]["scripted"] |= {
        "api": "anthropic-messages",
        "baseUrl": world.model.url("claude"),
        # As Pi describes the models whose thinking is bound to the system prompt.
        "compat": {"supportsMidConvoEffort": True, "supportsMidConvoSystemMessages": True},
    }
    path.write_text(json.dumps(config))
    world.set_up()
    parent = world.start("pi")
    parent.say('TOOL: bash {"command": "tail -f README.md"}')
    eventually(lambda: "tail" in world.programs(), world.describe)
    world.fork("fork", parent, "--prompt", "carry on")
    assert "forked" in world.request("carry on").texts("tool")[-1]

    source = world.start("practice")
    source.ask("remember the plum")
    request = first_request(world, source, "go on", "--to", "pi", "--context", "history")
    assert request.texts("assistant") == ["ECHO: remember the plum"]
    parent.interrupt()
    world.model.limit("claude")  # whose address it calls
    parent.say("meet the limit")
    assert eventually(lambda: last_turn(parent).error, parent.screen).kind == "usage_limit"


@extended
def test_it_finds_sessions_in_a_folder_of_the_users_choice(world):
    world.install("pi")
    path = world.home / ".pi/agent/settings.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"sessionDir": "~/kept"}))
    world.set_up()
    folder = world.repository("a b: 漢字.d")
    parent = world.start("pi", cwd=folder)
    parent.ask("remember the plum")
    assert prompts(first_request(world, parent, "one")) == ["remember the plum", "one"]
    assert len(list(Path(world.home, "kept").glob("*.jsonl"))) == 2


@extended
def test_a_closed_pane_is_no_crash_and_a_printing_pi_no_conversation(world, parent):
    parent.ask("hello")
    printing = world.open("pi", "--print", "think HOLD")
    world.request("think HOLD")
    assert world.conversation(printing.id) is None
    world.model.release()
    printing.closes()
    world.open()
    world.tmux("kill-pane", "-t", parent.id)
    eventually(lambda: "pi" not in world.programs())
    assert list((world.state / "pi").iterdir()) == []


@extended
def test_it_is_still_found_once_the_extension_is_removed(world, parent):
    parent.ask("hello")
    world.forkmux("setup", "--uninstall", "--yes")
    parent.enter("/reload")
    parent.shows("Reloaded")
    assert list((world.state / "pi").iterdir()) == []
    assert prompts(first_request(world, parent, "one")) == ["hello", "one"]


@extended
def test_its_login_its_window_its_skill_and_one_call(world, parent):
    assert "skills/forkmux/SKILL.md" in json.dumps(parent.ask("hello").body)
    agent = Catalog({}).get("pi", world.env)
    assert agent.backend.login_state() == (True, "scripted")
    assert agent.backend.context_window(Settings(), "/") == 1_000_000
    assert agent.backend.context_window(Settings("unknown"), "/") is None
    assert agent.asker.ask_once("RUN: touch ran", 60) == "ECHO: RUN: touch ran"
    assert (tools(world.model.requests[-1]), len(list(agent.history.stored()))) == ([], 1)
    (world.home / ".pi/agent/models.json").unlink()
    assert agent.backend.login_state().logged_in is False
