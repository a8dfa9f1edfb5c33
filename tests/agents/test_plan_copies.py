"""A fork's copy of a plan inside the project is forkmux's until the fork edits it."""

import json
import re
from pathlib import Path

import pytest

PLAN = "the parent's"


def planning(world, agent, *flags):
    """A parent in plan mode, and its plan."""
    if agent == "claude":
        settings = json.dumps({"plansDirectory": "notes/plans"})
        parent = world.start(agent, "--permission-mode", "plan", "--settings", settings, *flags)
    else:
        parent = world.start(agent, "--agent=plan", env={"OPENCODE_EXPERIMENTAL_PLAN_MODE": "1"})
    told = json.dumps(parent.ask("hello there").body)
    plan = Path(re.findall(r"/[^\s\"\\`']*/plans/[\w-]+\.md", told)[-1])
    plan.parent.mkdir(parents=True, exist_ok=True)
    plan.write_text(PLAN)
    return parent, plan


def copy_in(world, fork, plan):
    folder = fork.row["cwd"] / plan.parent.relative_to(world.project)
    (copy,) = folder.glob("*fork-*.md")
    return copy


@pytest.mark.parametrize("agent", ["claude", "opencode"])
def test_a_copy_goes_with_its_fork_and_is_no_work_until_it_is_edited(world, agent):
    parent, plan = planning(world, agent)
    kids = copy_in(world, world.fork("branch", parent, "--name", "kid"), plan)
    sides = copy_in(world, world.fork("fork", parent, "--name", "side"), plan)  # and not kid's

    assert sides.name not in world.forkmux("diff", "side").out
    world.forkmux("apply", "side", code=None)
    world.forkmux("rm", "kid", "--yes")
    assert list(plan.parent.iterdir()) == [plan]
    world.forkmux("undo")
    assert kids.read_text() == PLAN

    kids.write_text("the kid's")
    sides.write_text("the side's")
    world.forkmux("apply", "side")
    world.forkmux("rm", "proj", "--yes", "--purge")
    left = {path.name: path.read_text() for path in plan.parent.iterdir()}
    assert left == {plan.name: PLAN, kids.name: "the kid's", sides.name: "the side's"}
    assert not list((world.state / "plan-copies").iterdir())


def test_a_failed_start_leaves_no_copy(world):
    servers = world.home / "servers.json"
    servers.write_text('{"mcpServers": {}}')
    parent, plan = planning(world, "claude", f"--mcp-config={servers}")
    servers.unlink()
    failed = world.forkmux("child", "--from", parent.id, code=1)
    assert "exited at once" in failed.err
    assert list(plan.parent.iterdir()) == [plan]


def test_a_copy_that_the_user_has_committed_is_theirs(world):
    parent, plan = planning(world, "claude")
    copy = copy_in(world, world.fork("branch", parent, "--name", "kid"), plan)
    world.git("add", "--all")
    world.git("commit", "-m", "Keep the plans")
    side = world.fork("fork", parent, "--name", "side")
    assert (side.row["cwd"] / copy.relative_to(world.project)).exists()
    world.forkmux("rm", "kid", "--yes")
    assert world.git("status", "--porcelain") == ""


def test_an_edited_copy_that_git_ignores_comes_back_with_its_worktree(world):
    (world.project / ".git/info/exclude").write_text("notes/\n")
    parent, plan = planning(world, "claude")
    copy = copy_in(world, world.fork("fork", parent, "--name", "side"), plan)
    copy.write_text("the fork's")
    world.forkmux("rm", "side", "--yes")
    world.forkmux("undo")
    assert copy.read_text() == "the fork's"
