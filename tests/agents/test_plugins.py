"""Agents from other packages, found through their entry points."""

import shutil

import pytest

from rig.plugins import ACME, Plugins
from rig.world import REPOSITORY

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


@pytest.fixture
def plugins(world):
    return Plugins(world)


def start_acme(world):
    pane = world.open("acme", "remember the plum")
    pane.shows("ECHO: remember the plum")
    return pane


def doctor(world):
    return world.forkmux("doctor", "--json", code=None).json


def imported(world, plugins, *arguments):
    trace = world.run(plugins.python, "-Ximporttime", "-Pm", "forkmux", *arguments).err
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

    found = [check for check in doctor(world)["checks"] if "plugin" in check["text"]]

    assert [(check["level"], problem in check["text"]) for check in found] == [("warning", True)]
    assert "plum" in world.forkmux("search", "plum").out
    world.fork("branch", root, "--prompt", "which fruit")
    world.request_for("which fruit")


def test_the_manuals_example_is_the_one_that_is_tested():
    manual = (REPOSITORY / "docs/adapters.md").read_text()
    for file in ("__init__.py", "adapter.py"):
        assert (ACME / file).read_text() in manual
