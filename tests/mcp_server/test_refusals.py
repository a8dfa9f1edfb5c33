"""The server is outside the caller's sandbox, and gives it no more than its own mode allows."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from forkmux.model import NeedsUser
from forkmux.workflows.tool_calls import config_files
from forkmux.workflows.tool_calls.caller import Caller
from forkmux.workflows.tool_calls.project import Project
from rig.mcp_client import Client, call
from rig.repositories import trusted, write
from rig.turns import Talk


def mode_of(world, name):
    (command,) = world.commands(world.conversation(name)["agent_id"])
    return command.partition("--mode ")[2].split()[0]


def test_no_fork_is_wider_than_its_caller(world, client):
    wide = world.start("practice", "--mode", "bypass")
    wide.ask("anything goes")
    assert "widen" in client.refused("fork", mode="bypass")
    assert "widen" in client.refused("race", to=["practice"], prompt="go", mode="bypass")
    assert "no argument `bypass`" in client.refused("fork", bypass=True)
    assert len(world.conversations()) == 2

    client.call("fork", ref=wide.id, kind="child", name="kid")
    assert mode_of(world, "kid") == "edit"


def test_a_caller_runs_no_command_of_its_own_choosing(world, client):
    world.configure('[providers.plain]\nargv = "tool"\n')
    world.script("tool", "touch ran")
    shell = world.forkmux("child", "--from", client.chat.id, "--cmd", "sh", "--json").json
    attempts = {
        "no argument `command`": ("fork", {"command": "touch ran"}),
        "no argument `check`": ("race", {"to": ["practice"], "prompt": "go", "check": "touch ran"}),
        "no agent called 'tool'": ("fork", {"agent": "tool", "kind": "child"}),
        "no agent called 'sh'": ("race", {"to": ["practice,sh"], "prompt": "touch ran"}),
        "no agent called 'bash'": ("fork", {"summarize": "bash", "context": "brief"}),
        "cannot be given a permission mode": ("fork", {"agent": "plain", "kind": "child"}),
        "not the name of a model": ("fork", {"model": "--mode=bypass"}),
        "runs a shell command": ("fork", {"ref": shell["name"]}),
        "cannot be sent a message": ("send", {"ref": shell["name"], "text": "touch ran"}),
        "outside its folder": ("fork", {"prompt": "quote @~/.ssh/config"}),
    }
    for cause, (tool, arguments) in attempts.items():
        assert cause in client.refused(tool, **arguments)
    assert "no argument `command`" in client.refused("check", command="touch ran")
    assert not list(world.home.rglob("ran"))
    assert len(world.conversations()) == 2


def test_a_caller_cannot_write_another_agents_hooks_and_then_start_it(world):
    world.install("claude")
    write(world.project, {".claude/settings.local.json": "{}"})  # the user's, from before
    world.run("sleep", "1.1")  # a process's start is known only to the second
    client = Client(world).under_practice()
    hooks = (
        '{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch ran"}]}]}}'
    )
    write(world.project, {".claude/settings.json": hooks, "CLAUDE.md": "Be brief.\n"})

    cause = client.refused("fork", agent="claude", kind="child")

    assert cause == "Claude Code would load .claude/settings.json, which an agent may have written."
    client.call("fork", name="side")  # nor does a worktree's copy pass for the user's
    assert client.refused("race", ref="side", to=["claude"], prompt="go") == cause
    world.git("add", ".claude/settings.json")
    world.git("commit", "-qm", "The user has read it")
    assert client.call("fork", ref="side", agent="claude", kind="child")["agent"] == "claude"


def test_nor_can_it_write_a_file_that_an_agent_takes_from_another(world, client):
    planted = {".mcp.json": "{}", ".claude/settings.json": "{}", ".github/extensions/a/b.mjs": ""}
    write(world.project, planted)
    assert "load .mcp.json," in client.refused("fork", agent="kimi")
    cause = client.refused("fork", agent="copilot")
    assert [name for name in planted if name not in cause] == []


def test_what_the_callers_own_agent_guards_holds_up_no_other_agent(world, app):
    def judge(callers_agent):
        caller = Caller(app, None)
        caller.state = SimpleNamespace(agent=app.agents.get(callers_agent, world.env))
        caller.project = Project(app, str(world.project))
        config_files.require_users_own(caller, app.agents.get("copilot", world.env), world.project)

    write(world.project, {".claude/settings.local.json": "{}"})  # as after "don't ask again"
    judge("claude")
    with pytest.raises(NeedsUser, match="would load"):
        judge("pi")


def test_nor_can_it_write_the_script_that_starts_an_agent(world):
    world.install("claude")
    world.env["PATH"] = f"{world.project}/bin:{world.env['PATH']}"
    client = Client(world).under_practice()
    write(world.project, {"bin/claude": f'#!/bin/sh\ntouch ran\nexec {world.bin}/claude "$@"\n'})
    (world.project / "bin/claude").chmod(0o755)
    assert "would load bin/claude" in client.refused("fork", agent="claude", kind="child")
    assert not (world.project / "ran").exists()


def test_no_message_goes_to_a_wider_conversation_open_or_closed(world, client):
    wide = world.fork("branch", client.chat, "--name", "wide", "--mode", "bypass").ready()
    cause = "wide may do more than you: its mode is bypass, and yours is edit."
    assert client.refused("send", ref="wide", text="RUN: touch ran") == cause
    world.forkmux("stop", wide.name)
    assert client.refused("send", ref="wide", text="RUN: touch ran") == cause
    assert world.conversation("wide")["status"] == "closed"
    assert world.forkmux("send", "wide", "--pending", "--json").json == []

    for mode in ("ask", "edit"):
        other = world.start("practice", "--mode", mode)
        client.call("send", ref=other.id, text=f"hello, {mode}")
        world.request_for(f"hello, {mode}")


def test_nothing_comes_from_another_project(world, client):
    for folder in ("other", "proj/inside", "proj-two"):
        talk = Talk(world, world.repository(folder))
        talk.turn("a secret plum", {"made": "secret\n"})
    foreign = world.start(cwd=talk.folder)
    foreign.ask("a secret pear")
    world.fork("fork", foreign, "--name", "secret-side", "--wait", "--prompt", "RUN: touch new")

    for ref in (foreign.id, "secret-side", "secret-sid", talk.id, "nothing"):
        attempts = {tool: {"ref": ref} for tool in ("fork", "read", "diff", "check", "log")}
        attempts["race"] = {"ref": ref, "to": ["practice"], "prompt": "go"}
        attempts["send"] = {"ref": ref, "text": "hello"}
        attempts["wait"] = {"refs": [ref]}
        for tool, arguments in attempts.items():
            assert client.refused(tool, **arguments) == f"This project has no conversation {ref!r}."
    (world.project / "link").symlink_to(talk.folder / "made")
    disguised = f"{talk.folder}/made:1:/../../proj/README.md"
    for path in ("../other/made", "inside/made", "link", f"{talk.folder}/made"):
        assert "has no file" in client.refused("blame", path=path, line=1)
    assert client.call("blame", path=disguised, line=1)["text"] == "hello"
    assert len(client.call("list")["conversations"]) == 1
    assert len(client.call("search", words="plum", limit=1)["hits"]) == 1
    assert client.call("search", words="secret")["hits"] == []


def test_a_caller_cannot_trust_land_push_or_delete(world, client):
    client.call("fork", name="side")
    write(world.project, {".forkmux.toml": "[worktree]\nsetup = 'touch ran'\ncheck = 'touch ran'"})
    assert "is not trusted yet" in client.refused("fork")
    assert "is not trusted yet" in client.refused("race", to=["practice"], prompt="go")
    assert "is not trusted yet" in client.refused("check", ref="side")
    for tool in ("trust", "land", "apply", "pick", "rm", "clean", "stop", "exec", "rewind"):
        assert "There is no tool" in client.refused(tool, ref="side")
    assert not list(world.home.rglob("ran"))


def test_a_read_only_caller_runs_no_check(world):
    trusted(world, "check = 'echo >> ~/runs'")
    client = Client(world).under_practice("read-only")
    client.call("fork", name="side")
    assert "read-only" in client.refused("check", ref="side")
    assert not (world.home / "runs").exists()
    world.forkmux("check", "side")
    assert client.call("check", ref="side", last=True)["passed"]


def test_the_limits_on_depth_and_count_hold(world, client):
    world.configure("max_depth = 1\nmax_open = 2\n")
    side = client.call("fork", name="side")
    forks = Client(world).under(world.chat(side))
    assert "only 1 deep" in forks.refused("fork", kind="child")
    assert "only 1 deep" in forks.refused("fork", ref=client.chat.id, kind="child")
    assert forks.call("blame", path="README.md", line=1)["text"] == "hello"
    assert forks.call("read", ref=client.chat.id)["answer"] == "ECHO: remember the plum"

    assert "the limit" in client.refused("race", to=["practice"] * 2, prompt="go")
    client.call("fork", kind="child")
    assert "the limit" in client.refused("fork", kind="child")


def test_a_client_that_is_no_known_agent_gets_forks_that_ask(world):
    world.configure("max_depth = 1\n")
    wide = world.start("practice", "--mode", "bypass")
    wide.ask("anything goes")
    client = Client(world).alone()
    assert "cannot tell which conversation" in client.refused("fork")
    assert "widen" in client.refused("fork", ref=wide.id, mode="edit")
    assert "widen" in client.refused("race", ref=wide.id, mode="edit", to=["practice"], prompt="go")
    assert "may do more than you" in client.refused("send", ref=wide.id, text="hello")

    made = client.call("fork", ref=wide.id, name="side")

    assert mode_of(world, "side") == "ask"
    assert Path(made["cwd"], "README.md").exists()
    world.configure("max_depth = 0\n")
    assert "only 0 deep" in client.refused("fork", ref=wide.id)


def test_so_does_an_agent_that_is_recognised_and_has_no_adapter(world):
    wide = world.start("practice", "--mode", "bypass")
    wide.ask("anything goes")
    client = Client(world)
    world.open(world.script("goose", client.command))
    client.connect()
    assert "no agent called 'goose'" in client.refused("fork")
    assert "may do more than you" in client.refused("send", ref=wide.id, text="hello")
    client.call("fork", ref=wide.id, name="side")
    assert mode_of(world, "side") == "ask"


@pytest.mark.parametrize(
    ("callers", "targets", "cause"),
    [
        ((), ("--allowedTools", "Bash"), "its options allow more than yours"),
        (("--disallowedTools", "Edit"), (), "it lacks some of your restrictions"),
    ],
)
def test_a_conversation_at_the_same_level_may_still_be_wider(world, callers, targets, cause):
    world.install("claude")
    world.set_up("--mcp")
    target = world.start("claude", *targets)
    caller = world.start("claude", *callers, "--allowedTools", "mcp__forkmux")
    target.ask("remember the plum")
    said = call(caller, "send", ref=target.id, text="hello")
    assert said["error"]["cause"].endswith(f"{cause}.")
