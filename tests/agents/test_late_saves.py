"""Claude Code and Copilot CLI start a tool before they have saved the message that calls it."""

import pytest

ASKS_NOTHING = {"claude": "--dangerously-skip-permissions", "copilot": "--allow-all"}


@pytest.mark.extended
@pytest.mark.parametrize("agent", ASKS_NOTHING)
def test_a_fork_made_by_a_tool_call_has_the_turn_of_that_call(world, agent):
    world.install(agent)
    chat = world.start(agent, ASKS_NOTHING[agent])
    chat.ask("remember the plum")
    for name in ("one", "two", "three", "four", "five", "six"):
        call = f"RUN: child --name {name} task {name}"
        chat.ask(call)
        request = world.request_for(f"task {name}")
        assert request.texts("user")[-2] == call
        assert "Do not run it again" in request.texts("tool")[-1]
        world.forkmux("stop", name)
