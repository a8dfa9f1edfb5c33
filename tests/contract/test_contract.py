"""Agents take seconds to start, so each test is one long scenario."""

import pytest

from forkmux.agents.base import Handle
from forkmux.agents.catalog import Catalog
from forkmux.agents.registry import BUILT_IN
from forkmux.agents.spec import Ability
from forkmux.core.conversations.refs import resolve
from forkmux.core.conversations.settings import settings_of
from forkmux.model.conversation import Permission
from forkmux.testing import contract
from rig import eventually

QUICK = ["practice", "claude"]
SLOW = [spec.name for spec in BUILT_IN if spec.name not in QUICK]
WHOLE_SUITE = [*QUICK, *(pytest.param(agent, marks=pytest.mark.extended) for agent in SLOW)]


@pytest.mark.every_agent
@pytest.mark.parametrize("agent", SLOW, indirect=True)
def test_the_checks_that_every_fork_depends_on_pass(world, agent, monkeypatch):
    """The other agents take the whole suite in every run."""
    monkeypatch.setenv("PATH", world.env["PATH"])
    contract.verify(agent, *contract.checks(agent, quick=True))


@pytest.mark.parametrize("agent", WHOLE_SUITE, indirect=True)
def test_the_shipped_suite_passes(world, agent, monkeypatch):
    monkeypatch.setenv("PATH", world.env["PATH"])
    checks = contract.checks(agent)
    if agent == "practice":  # it takes an error for an answer, and has no login and no tool list
        for check in ("reports a failed turn", "reports its login", "answers one call"):
            checks.remove(check)
    contract.verify(agent, *checks)


def test_a_message_never_answers_a_dialog_and_arrives_once_after_it(world, asks, parent):
    parent.say("RUN: touch approved")
    parent.becomes("waiting")
    name = parent.name
    assert "Queued" in world.forkmux("send", name, "yes, go on").out
    world.forkmux("wait", name, code=3)
    assert not (world.project / "approved").exists()

    parent.answer("Enter")  # now the user approves
    world.request("yes, go on")
    world.forkmux("wait", name)
    assert (world.project / "approved").exists()
    last = world.model.requests[-1]
    assert [text for text in last.texts("user") if "yes, go on" in text] == [last.prompt]

    world.forkmux("send", name, "think HOLD")
    parent.becomes("busy")
    world.forkmux("wait", name, "--timeout", "0.5", code=124)
    world.request("think HOLD")
    world.model.release()
    world.forkmux("wait", name)


def test_a_branch_with_no_message_survives_deletion_undo_and_a_restart(world, parent, agent, can):
    parent.ask("first turn")
    parent.ask("second turn")
    at = ["--at", "1"] if can(Ability.FORK_AT) else []
    text = ["--text", "an excerpt"] if can(Ability.PREFILL) else []
    branch = world.fork("branch", parent, "--name", "quest", *at, *text)
    if text:
        branch.shows('Re "an excerpt":')
    parent.ask("third turn")
    tree = world.forkmux("tree", "quest", "--json").json
    assert [(row["name"], row["status"]) for row in tree] == [("proj", "idle"), ("quest", "idle")]
    assert not [request for request in world.model.requests if "excerpt" in request.prompt]

    adapter = Catalog({}).get(agent, world.env)
    root, handle = (Handle(row["agent_id"], row["cwd"]) for row in tree)
    world.forkmux("rm", "quest", "--yes")
    assert not branch.exists()
    assert adapter.history.has(root)
    assert adapter.history.has(handle) != can(Ability.DELETE)
    world.forkmux("undo")
    assert adapter.history.has(handle)

    world.tmux("kill-server")
    eventually(lambda: world.conversation("proj")["status"] == "closed")
    if can(Ability.DELETE):
        adapter.archive.delete(handle)  # as the agent's own clean-up would
    world.forkmux("send", "quest", "back again")
    kept = ["first turn"] if at else ["first turn", "second turn"]
    assert [text.strip() for text in world.request("back again").texts("user")] == [
        *kept,
        "back again",
    ]


def test_a_fork_works_in_its_worktree_and_is_no_wider_than_its_parent(world, agent, can, app):
    world.set_up()
    parent = world.start(agent)
    parent.ask("remember the plum")
    context = [] if can(Ability.FORK_ELSEWHERE) else ["--context", "brief"]
    fork = world.fork("fork", parent, "--lane", "docs/", *context, "--prompt", "RUN: pwd")
    worktree = fork.row["worktree"]
    if not can(Ability.FORK_ELSEWHERE):
        assert "remember the plum" in (world.root / worktree["path"] / "HANDOFF.md").read_text()
        return
    request = eventually(
        lambda: next((r for r in world.model.requests if r.texts("tool")), None), world.describe
    )
    assert worktree["path"] in request.texts("tool")[-1]
    assert request.texts("user")[0].strip() == "remember the plum"
    told = " ".join(said.text for said in request.messages if said.role != "tool")
    assert worktree["branch"] in told
    assert "docs/" in told
    world.forkmux("wait", fork.name)
    turns = world.forkmux("read", fork.name, "--turns", "9", "--json").json["turns"]
    assert [turn["prompt"].strip() for turn in turns] == ["remember the plum", "RUN: pwd"]
    parents, forks = (settings_of(app, resolve(app, ref)) for ref in (parent.id, fork.name))
    assert forks.permission <= parents.permission < Permission.BYPASS
    assert request.model == world.model.requests[0].model
