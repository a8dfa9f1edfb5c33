"""History from each agent to each agent, itself included."""

import pytest

AGENTS = ("claude", "codex", "gemini", "opencode")


@pytest.mark.parametrize("source", AGENTS)
def test_every_target_gets_the_prompt_and_the_answer_in_their_roles(world, source):
    world.install(*AGENTS)
    world.set_up()
    parent = world.start(source)
    parent.ask("remember the plum")
    for target in AGENTS:
        prompt = f"carry on in {target}"
        options = ("--to", target, "--context", "history", "--place", "window")
        child = world.fork("child", parent, *options, prompt)
        request = world.request(prompt)
        assert request.agent == target
        assert [(role, text.strip()) for role, text in request.messages if role != "system"] == [
            ("user", "remember the plum"),
            ("assistant", "ECHO: remember the plum"),
            ("user", prompt),
        ]
        world.forkmux("stop", child.name)
