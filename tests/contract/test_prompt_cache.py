"""A fork's first request starts with its parent's last, so that the prompt cache can serve it."""

import pytest

from rig.fork_requests import Parent
from rig.prefixes import overlap


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "opencode"])
@pytest.mark.extended
def test_a_fork_in_the_same_folder_shares_all_that_the_agents_own_fork_does(world, agent):
    parent = Parent(world, agent)
    last, agents_first = parent.agents_own_fork()
    agents_own = overlap(last, agents_first)
    pairs = {
        "child": parent.fork(),
        "--at": parent.fork_before_last_turn(),
        "a revival": parent.revival(),
    }
    if agent in ("claude", "codex"):  # the others take seconds to start, so `make bench` has these
        pairs["branch"] = parent.fork("branch")
        pairs["fork"] = parent.fork("fork", "--no-worktree")
        pairs["a fork of a fork"] = parent.fork_of_fork()
        pairs["a worktree"] = parent.fork("fork")
        pairs["read-only"] = parent.fork("child", "--mode", "read-only")
        pairs["/child"] = parent.typed_command()
    pairs["a tool call"] = parent.tool_call()

    for kind, pair in pairs.items():
        found = overlap(*pair)
        assert found.settings <= agents_own.settings, kind
        if agents_own.difference:
            assert found.shared >= agents_own.shared, f"{kind}: {found.difference}"
        else:
            assert found.difference == "", kind
    if agents_own.difference:  # which would hide any later difference of ours
        assert overlap(agents_first, pairs["child"][1]).difference == ""


@pytest.mark.extended
def test_claude_codes_fork_keeps_a_chosen_effort_and_an_id_that_the_model_saw(world):
    parent = Parent(world, "claude", "--allowedTools=Bash", "--effort=low")
    parent.ask("RUN: printenv CLAUDE_CODE_SESSION_ID")
    assert parent.turns[-1].texts("tool")[-1] == parent.chat.now()["agent_id"]
    parent.chat.enter("/effort max")
    parent.chat.shows("Set effort level to max")
    parent.ask("think hard")

    found = overlap(*parent.fork())

    assert (found.difference, found.settings) == ("", set())


@pytest.mark.extended
def test_opencodes_read_only_fork_of_a_parent_in_plan_keeps_its_tools(world):
    parent = Parent(world, "opencode", "--agent=plan")

    last, first = parent.fork("child", "--mode", "read-only")

    # OpenCode adds a reminder of Plan to the last prompt only.
    place = f"messages[{len(last.body['messages']) - 1}].content[1]:"
    assert overlap(last, first).difference.startswith(place)


@pytest.mark.extended
def test_a_change_of_tools_or_of_model_is_noticed(world):
    parent = Parent(world, "codex")

    # Without a sandbox, Codex's search tool is given the live web.
    widened = overlap(*parent.fork("child", "--mode", "bypass"))
    assert widened.difference.startswith("tools[")
    assert 0 < widened.percent < 99
    assert "model" in overlap(*parent.fork("child", "--model", "another")).settings
