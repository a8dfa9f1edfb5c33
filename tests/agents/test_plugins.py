"""Agents from other packages, found through their entry points."""

import re
import shutil

import pytest

from rig.plugins import Plugins

SPEC = """\
from forkmux.agents.spec import AgentSpec
SPEC = AgentSpec("odd", "Odd", ("odd",), adapter="odd:ADAPTER")
"""
LAZY_PART = """\
from forkmux.agents import plain
ADAPTER = plain.ADAPTER._replace(history="gone:History")
"""
HALF_A_PART = """\
from forkmux.agents import agent, parts, plain
class History(agent.Part, parts.History): ...
ADAPTER = plain.ADAPTER._replace(history=History)
"""
EVERY_METHOD_FAILS = """
from forkmux.agents.agent import PARTS
from forkmux.agents.metering import Meter

def fail(*arguments):
    raise {failure}

protocols = [p for p in vars(parts).values() if getattr(p, "__module__", "") == parts.__name__]
methods = {{n: fail for p in [*protocols, Meter] for n in vars(p) if not n.startswith("_")}}
methods.pop("{spared}", None)
ADAPTER = ADAPTER._replace(**dict.fromkeys(PARTS, type("Failing", (Observer,), methods)))
"""
# Other tests' agents run meanwhile, and it takes an agent's adapter to tell it from its wrapper.
BLIND_TO_OTHER_WORLDS = """\
import os
from forkmux.cli.main import forkmux
from forkmux.system import processes

def find_in_this_world(pid, find=processes.find):
    process = find(pid)
    if process and process.environ().get("HOME") == os.environ["HOME"]:
        return process

processes.find = find_in_this_world
forkmux()
"""


@pytest.fixture
def plugins(world):
    return Plugins(world)


def start_acme(world):
    pane = world.open("acme", "remember the plum")
    pane.shows("ECHO: remember the plum")
    return pane


def doctor(world):
    return world.forkmux("doctor", "--json", code=None).json


def plugin_findings(world):
    return [check for check in doctor(world)["checks"] if "agent plugin" in check["text"]]


def imported(world, plugins, *arguments):
    trace = world.run(plugins.python, "-Ximporttime", "-Pc", BLIND_TO_OTHER_WORLDS, *arguments).err
    return {line.rpartition("|")[2].strip() for line in trace.splitlines()}


def test_a_plugins_agent_is_found_forked_revived_searched_and_deleted(world, plugins):
    plugins.install_acme()
    parent = start_acme(world)
    assert world.conversation(parent.id)["agent"] == "acme"

    world.forkmux("send", parent.id, "RUN: child --free --name kid which fruit")
    assert "remember the plum" in str(world.request_for("which fruit").body)
    assert world.conversation("kid")["agent"] == "acme"

    world.forkmux("wait", "kid")
    world.forkmux("stop", "kid")
    world.forkmux("send", "kid", "a quince")
    world.forkmux("wait", "kid")
    assert "ECHO: a quince" in world.forkmux("read", "kid").out
    assert "kid" in world.forkmux("search", "quince").out

    transcript = world.home / f".acme/conversations/{world.conversation('kid')['agent_id']}.jsonl"
    world.forkmux("rm", "kid", "--yes")
    assert not transcript.exists()
    world.forkmux("undo")
    assert "quince" in transcript.read_text()


def test_a_fork_can_go_from_a_built_in_agent_to_a_plugins(world, plugins, root):
    plugins.install_acme()
    (world.project / ".gitignore").write_text("ACME.md\n")
    (world.project / "ACME.md").write_text("Be brief.\n")
    flags = "--to", "acme", "--context", "history", "--worktree", "--prompt", "which fruit"

    made = world.forkmux("fork", root.id, "--json", *flags).json

    assert "remember the plum" in str(world.request_for("which fruit").body)
    assert world.run("cat", "ACME.md", cwd=made["cwd"]).out == "Be brief.\n"


def test_its_abilities_follow_from_its_parts(world, plugins):
    plugins.install_acme()
    (acme,) = (agent for agent in doctor(world)["agents"] if agent["name"] == "acme")
    lacking = {name for name, has in acme["abilities"].items() if not has}
    assert lacking == {"login_state", "ask_once"}


def test_a_failure_inside_a_plugin_names_its_agent(world, plugins):
    plugins.install_acme()
    parent = start_acme(world)
    (transcript,) = world.home.glob(".acme/conversations/*.jsonl")
    with transcript.open("a") as file:
        file.write('{"role": "user"}\n')
    assert "Unexpected data from Acme" in world.forkmux("read", parent.id, code=1).err


def test_metadata_is_read_only_after_packages_have_changed(world, plugins):
    def is_known():
        return "acme" in [agent["name"] for agent in doctor(world)["agents"]]

    assert not is_known()
    metadata = plugins.install_acme()
    assert "importlib.metadata" in imported(world, plugins, "ls")
    assert "importlib.metadata" not in imported(world, plugins, "ls")
    assert is_known()

    (world.state / "plugins.json").write_text(f'{{"{plugins.folder}": 7}}')
    assert is_known()

    shutil.rmtree(metadata)
    assert not is_known()


def test_a_child_loads_no_adapter_but_its_own(world, plugins, root):
    plugins.install_acme()
    modules = imported(world, plugins, "child", "--from", root.id, "--free")
    assert "forkmux.agents.practice.store" in modules
    others = ("claude", "codex", "gemini", "kimi", "opencode")
    packages = (*(f"forkmux.agents.{name}." for name in others), "forkmux.agents.kit.plan")
    assert not [name for name in modules if name.startswith(packages)]


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        ("import gone", "No module named 'gone'"),
        ("raise SystemExit(3)", "SystemExit"),
        ("SPEC = 7", "not an AgentSpec"),
        (SPEC.replace('"odd", "Odd"', '"claude", "Odd"'), "claude belongs to Claude Code"),
        (SPEC.replace('("odd",)', '("codex",)'), "codex belongs to Codex"),
        (SPEC.replace('("odd",)', '"odd"'), "programs are not a tuple"),
        (SPEC, "no attribute 'ADAPTER'"),
        (SPEC + "ADAPTER = 7", "odd:ADAPTER"),
        (SPEC + LAZY_PART, "No module named 'gone'"),
        (SPEC + HALF_A_PART, "abstract"),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_a_broken_plugin_is_a_finding_and_stops_no_command(world, plugins, root, source, problem):
    (plugins.folder / "odd.py").write_text(source)
    plugins.register("odd", "odd:SPEC")

    found = plugin_findings(world)

    assert [(check["level"], problem in check["text"]) for check in found] == [("warning", True)]
    assert "plum" in world.forkmux("search", "plum").out
    world.fork("branch", root, "--prompt", "which fruit")
    world.request_for("which fruit")


@pytest.mark.parametrize(
    ("kit", "problem", "remedy"),
    [(2, "the newest", "`forkmux update`"), (0, "the oldest", "Update odd-plugin")],
)
def test_a_plugin_for_another_kit_is_a_finding_and_is_never_imported(
    world, plugins, root, kit, problem, remedy
):
    (plugins.folder / "odd.py").write_text("open('imported', 'w')\nfrom forkmux.agents import New")
    plugins.register("odd-plugin", "odd:SPEC", ["agents", f"forkmux-kit-{kit}"])

    for _ in ("from the metadata", "from the cache"):
        (found,) = plugin_findings(world)
        assert f"odd-plugin was built for version {kit}" in found["text"]
        assert problem in found["text"]
        assert remedy in found["hint"]
    assert world.conversation(root.id)
    assert not (world.project / "imported").exists()


@pytest.mark.parametrize("keywords", [[], ["forkmux-kit-1"]], ids=["unstated", "stated"])
def test_a_plugin_for_the_first_kit_is_used(world, plugins, keywords):
    shutil.rmtree(plugins.install_acme())
    plugins.register("acme", "forkmux_acme:SPEC", keywords)
    assert "acme" in [agent["name"] for agent in doctor(world)["agents"]]
    assert plugin_findings(world) == []


def test_what_a_plugin_prints_on_import_is_a_finding_and_spoils_no_output(world, plugins):
    plugins.install_acme()
    for module in ("__init__", "adapter"):
        with (plugins.folder / f"forkmux_acme/{module}.py").open("a") as file:
            file.write(f"print('hello from {module}')\n")
    parent = start_acme(world)

    assert world.conversation(parent.id)["agent"] == "acme"
    printed = [found["text"].rpartition(": ")[2] for found in plugin_findings(world)]
    assert printed == ["hello from __init__", "hello from adapter"]


@pytest.mark.parametrize(
    ("spared", "failure"), [("", "RuntimeError('odd')"), ("observe", "SystemExit('odd')")]
)
@pytest.mark.extended
def test_a_plugin_that_fails_as_it_runs_is_a_finding_and_stops_no_other_work(
    world, plugins, root, spared, failure
):
    plugins.install_acme()
    acme = start_acme(world)
    world.fork("branch", acme, "--name", "kid")
    with (plugins.folder / "forkmux_acme/adapter.py").open("a") as file:
        file.write(EVERY_METHOD_FAILS.format(spared=spared, failure=failure))

    world.set_up()
    assert world.conversation(acme.id)["status"] == ("idle" if spared else "unknown")
    assert "remember the plum" in world.forkmux("search", "plum").out
    assert "Left out the conversations of acme" in world.forkmux("usage", "--all").err
    for verb in ("tree", "inbox"):
        world.forkmux(verb, "--json", inside=root)
    world.fork("fork", root, "--prompt", "which fruit")
    world.request_for("which fruit")

    report = doctor(world)["checks"]
    assert [check for check in report if check["level"] == "fault"] == []
    failed = {re.search(r"`(\w+)`: \w+: odd", c["text"])[1] for c in plugin_findings(world)}
    assert failed >= {"stored", "sources", "features", "checkpoints", "hidden", "current"}
    assert ("observe" in failed) != bool(spared)
