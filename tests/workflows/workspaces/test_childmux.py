import json
import sys

import psutil
import pytest

from forkmux.agents import passing_through, provider, registry
from forkmux.agents.catalog import Catalog
from forkmux.agents.spec import load
from rig import eventually

RECORDER = """
import json, os, sys
seen = {"argv": sys.argv[1:], "env": dict(os.environ), "cwd": os.getcwd(), "pid": os.getpid()}
with open(os.path.expanduser("~/draft"), "w") as file:
    json.dump(seen, file)
os.rename(file.name, os.path.expanduser("~/seen"))
print("recorded", flush=True)
sys.stdin.readline()
sys.exit(int(os.environ.get("CODE", 0)))
"""


@pytest.fixture
def seen(world, put):
    """What the program called `claude` was started with."""
    put("../bin/claude", f"#!{sys.executable}{RECORDER}", 0o755)
    path = world.home / "seen"
    return lambda: eventually(path.exists, world.describe) and json.loads(path.read_text())


def test_outside_tmux_the_agent_opens_inside_with_arguments_and_environment_intact(
    world, put, seen
):
    world.open(session="older")
    words = ["--model", "x", "", "#(touch ran) $(x) 漢\n'\"", "w" * 25_000, "run the tests;"]
    put("words", json.dumps(words))
    starter = (
        "import json, os; words = json.load(open('../words'));"
        "os.environ['LATE'] = 'hunter' + '2'; os.execvp('childmux', ['childmux', *words])"
    )
    terminal = world.terminal(sys.executable, "-c", starter)
    terminal.shows("recorded")
    assert seen()["argv"] == words
    assert seen()["cwd"] == str(world.project)
    assert seen()["env"]["LATE"] == "hunter2"
    assert seen()["env"]["TMUX_PANE"] == world.focus()
    assert world.commands("hunter2") == []
    terminal.keys("Enter")
    assert terminal.exit_code() == 0
    assert world.tmux("list-sessions", "-F", "#S") == "older\n"


@pytest.mark.parametrize(
    "words", [["-p", "hello"], ["--model", "x", "-p", "hello"], ["--help"], ["mcp", "list"]]
)
def test_what_opens_no_conversation_replaces_childmux_itself(world, seen, words):
    terminal = world.terminal("childmux", "claude", *words)
    assert seen()["argv"] == words
    assert psutil.Process(seen()["pid"]).ppid() == terminal.pid
    assert not world.panes()


@pytest.mark.parametrize(("first", "loads_flags"), [("-p", False), ("--verbose", True)])
def test_the_usual_headless_run_does_not_wait_for_the_agents_flags(world, put, first, loads_flags):
    put("../bin/claude", "#!/bin/sh\necho ran", 0o755)
    traced = 'PYTHONVERBOSE=1 childmux claude "$0" -p hello 2>trace'
    assert world.terminal("sh", "-c", traced, first).exit_code() == 0
    assert ("forkmux.agents.claude" in (world.project / "trace").read_text()) == loads_flags


def test_inside_tmux_it_runs_in_the_same_pane(world, seen):
    pane = world.open("forkmux", "run", "claude", "--", "x")
    assert (seen()["argv"], seen()["pid"]) == (["--", "x"], pane.pid)
    assert psutil.Process(pane.pid).children() == []


def test_in_a_script_the_exit_code_is_the_agents_even_with_a_broken_config(world, seen):
    config = world.configure("tidy = \n")
    result = world.run("childmux", "claude", env={"CODE": "7"}, code=7)
    assert result.out == "recorded\n"
    assert "line 1" in world.run("forkmux", "run", "claude").err
    config.write_text("[providers.claude]\nargv = \n")
    world.run("childmux", "claude", code=1)


@pytest.mark.parametrize(
    "config",
    [
        '[providers.claude]\nargv = "claude --verbose"',
        "[ providers . 'claude' ]\r\nargv = 'claude --verbose'",
        '[providers]\nclaude.argv = "claude --verbose"',
        'providers = { "claude" = { argv = "claude --verbose" } }',
        "#" * 200_000 + '\n[providers.claude]\nargv = "claude --verbose"',
    ],
    ids=["table", "spaced", "dotted", "inline", "long"],
)
def test_a_provider_with_the_agents_name_is_what_runs(world, seen, config):
    world.configure(config)
    world.run("childmux", "claude", "-p", "hello")
    assert seen()["argv"] == ["--verbose", "-p", "hello"]


def test_the_agent_gets_no_key_of_the_provider_that_runs_it(world, seen):
    world.configure('[providers.other]\nargv = "env ANTHROPIC_AUTH_TOKEN=$OTHER claude"')
    inside = {"FORKMUX_PROVIDER": "other", "OTHER": "key", "ANTHROPIC_AUTH_TOKEN": "key"}
    world.run("childmux", "claude", "-p", "hello", env=inside)
    assert "ANTHROPIC_AUTH_TOKEN" not in seen()["env"]


def test_the_quick_way_agrees_with_the_adapters():
    specs = [spec for spec in registry.BUILT_IN if spec.tested]
    assert sorted(passing_through.AGENTS) == sorted(spec.name for spec in specs)
    for spec in specs:
        agent = Catalog({}).get(spec.name, {})
        assert agent.command == (spec.name,)
        assert agent.flags is load(f"forkmux.agents.{spec.name}.arguments:FLAGS")
        assert not agent.flags.is_interactive([passing_through.HEADLESS[spec.name], "hello"])
        assert passing_through.chooses_command([registry.command_variable(spec)])
    assert passing_through.chooses_command([provider.MARKER])


def test_a_missing_agent_is_named_and_one_that_dies_stays_on_screen(world):
    assert "npm install" in world.run("childmux", code=1).err
    assert "npm install" in world.run("childmux", "codex", "--version", code=1).err
    assert "usage: childmux" in world.run("childmux", "--help").out
    world.script("claude", "echo no credit left; exit 9")
    terminal = world.terminal("childmux")
    terminal.shows("exited with code 9")
    terminal.shows("no credit left")


def test_an_agent_started_this_way_can_be_forked(world):
    terminal = world.terminal("childmux", "practice", "remember the plum")
    terminal.shows("ECHO: remember the plum")
    world.fork("child", world.focus(), "which fruit?")
    assert world.request("which fruit?").texts("user")[0] == "remember the plum"


def test_closing_its_pane_leaves_a_daemon_that_the_agent_started(world):
    """As in any other pane. That daemon may serve other conversations."""
    world.script("claude", "setsid sleep 601 </dev/null >/dev/null 2>&1 & echo up; exec sleep 602")
    world.open(session="other")
    world.terminal("childmux").shows("up")
    eventually(lambda: {"sleep 601", "sleep 602"} <= set(world.commands()))
    world.tmux("kill-pane", "-t", world.focus())
    eventually(lambda: not world.commands("runtime") and "sleep 602" not in world.commands())
    assert "sleep 601" in world.commands()


@pytest.mark.parametrize(
    ("command", "left"), [(["stop", "proj"], 0), (["rewind", "proj", "--at=0", "--yes"], 1)]
)
def test_an_agent_that_forkmux_closes_leaves_no_report_of_a_crash(world, command, left):
    world.set_up()
    world.open(session="other")
    world.terminal("childmux", "practice", "remember the plum").shows("ECHO: remember the plum")
    pane = world.pane(world.focus())
    world.forkmux(*command)
    pane.closes()
    assert len(world.panes()) == 1 + left
    assert world.forkmux("inbox", "--json").json == []
