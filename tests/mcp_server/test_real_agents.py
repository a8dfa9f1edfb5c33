"""The real agents as callers, after `forkmux setup --mcp`."""

import pytest

from rig import Chat, eventually
from rig.mcp_client import call, told

# Each one's way to begin another conversation in the same process.
NEW = {"claude": "/clear", "codex": "/clear", "gemini": "/clear", "opencode": "/new"}
NEW |= {"pi": "/new", "copilot": "/clear"}


def start_two(world, agent):
    world.install(agent)
    world.set_up("--mcp")
    caller = world.start(agent)
    caller.ask("remember the plum")
    world.start(agent).ask("another agent, in the same folder")  # and so the last to have written
    return caller


def fork_and_read(caller, name, **options):
    """The prompts that the fork's first request holds, less the call that made it."""
    task = f"which fruit, {name}"
    made = call(caller, "fork", name=name, prompt=task, **options)
    assert made["parent"] == caller.now()["id"]
    assert call(caller, "wait", refs=[name])["finished"]
    assert call(caller, "read", ref=name)["answer"].strip() == f"ECHO: {task}"
    request = caller.world.request_for(task)
    return [text.strip() for text in request.texts("user") if not text.startswith("TOOL:")]


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "opencode"])
@pytest.mark.extended
def test_an_agent_forks_itself_waits_and_reads_the_answer(world, agent):
    caller = start_two(world, agent)
    own = {"wait_for_previous": True} if agent == "gemini" else {}

    assert fork_and_read(caller, "side", **own) == ["remember the plum", "which fruit, side"]

    call(caller, "send", ref="side", text="and a quince")
    world.request_for("and a quince")
    assert "widen" in told(caller, "fork", mode="bypass")
    world.forkmux("brief", "side", "--summarize", agent)  # which is a call with no tools
    assert "forkmux" not in str(world.model.requests[-1].body.get("tools"))


@pytest.mark.parametrize(
    "agent", ["claude", *(pytest.param(a, marks=pytest.mark.extended) for a in list(NEW)[1:])]
)
@pytest.mark.extended
def test_a_server_that_outlives_a_conversation_forks_the_new_one(world, agent):
    world.install(agent)
    world.set_up("--mcp")
    caller = world.start(agent)
    caller.ask("remember the plum")
    first = call(caller, "list")["conversations"][0]["agent_id"]
    caller.enter(NEW[agent])
    eventually(lambda: (caller.now() or {"agent_id": first})["agent_id"] != first, caller.screen)
    caller.becomes("idle").ready().ask("now the pear")  # until then, Pi is between the two

    assert fork_and_read(caller, "kid", kind="child") == ["now the pear", "which fruit, kid"]


@pytest.mark.extended
def test_codex_forks_from_a_sandbox_in_which_its_shell_cannot_with_the_same_tools(world):
    world.install("codex")
    world.set_up("--mcp")
    caller = world.start("codex")
    assert "inside Codex's sandbox" in caller.ask("RUN: child task").last.text

    call(caller, "fork", kind="child", name="kid", prompt="RUN: echo x > ~/outside; echo tried")

    assert "tried" in call(caller, "wait", refs=["kid"])["conversations"][0]["answer"]
    assert not (world.home / "outside").exists()
    forks = world.request_for("RUN: echo x > ~/outside; echo tried")
    assert forks.body["tools"] == world.request("TOOL:").body["tools"]  # for the prompt cache


@pytest.mark.extended
def test_codex_forks_itself_through_the_daemon_that_another_pane_started(world):
    def start():  # without the tests' usual --no-daemon
        return Chat(world, "codex", world.open("codex").id).ready()

    world.install("codex")
    world.set_up("--mcp")
    start().ask("another agent, in the same folder")
    caller = start()
    caller.ask("remember the plum")

    assert fork_and_read(caller, "kid", kind="child") == ["remember the plum", "which fruit, kid"]
    beside = world.tmux("list-panes", "-t", caller.id, "-F", "#D").split()
    assert world.conversation("kid")["pane"] in beside


@pytest.mark.extended
def test_opencode_is_the_conversation_that_calls_and_not_the_one_on_screen(world):
    world.install("opencode")
    world.set_up("--mcp")
    caller = world.start("opencode")
    caller.ask("remember the plum")
    first = caller.now()["id"]
    caller.say("TOOL: forkmux_list {} HOLD")
    caller.enter("/new")
    eventually(lambda: (caller.now() or {}).get("id") != first, caller.screen)

    world.model.release()

    told = eventually(lambda: [r for r in world.model.requests if r.last.role == "tool"])
    assert f'"you":"{first}"' in told[0].last.text


@pytest.mark.extended
@pytest.mark.parametrize("agent", ["kimi", "pi", "copilot"])
def test_the_other_agents_fork_themselves_too(world, agent):
    caller = start_two(world, agent)
    assert fork_and_read(caller, "kid", kind="child")[0] == "remember the plum"
