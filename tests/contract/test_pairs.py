"""History from each agent to each agent, itself included."""

import pytest

from rig.plugins import qwen_plugin

# Kimi Code takes no history, so it is only a source.
TAKERS = ("claude", "codex", "gemini", "opencode", "pi", "copilot", "qwen")


def hand_over(world, source, targets):
    world.install(source, *targets)
    world.set_up()
    parent = world.start(source)
    parent.ask("remember the plum")
    for target in targets:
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
        world.forkmux("wait", child.name)
        assert world.forkmux("read", child.name).out.strip() == f"ECHO: {prompt}"
        world.forkmux("stop", child.name)


@pytest.mark.parametrize(("source", "target"), [("claude", "codex"), ("codex", "gemini")])
@pytest.mark.every_agent
def test_a_target_gets_the_prompt_and_the_answer_in_their_roles(world, source, target):
    hand_over(world, source, [target])


@pytest.mark.extended
@pytest.mark.parametrize("source", [*TAKERS, "kimi"])
def test_every_target_gets_them(world, source):
    with qwen_plugin(world):
        hand_over(world, source, TAKERS)
