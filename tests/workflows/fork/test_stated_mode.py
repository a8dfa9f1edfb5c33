"""A fork says which mode it is in, and why."""

import pytest


def said(world, *arguments):
    result = world.forkmux(*arguments)
    return result.out + result.err


@pytest.mark.parametrize(
    ("mode", "flags", "sentence"),
    [
        ("edit", [], "Its mode is edit, as in its parent."),
        ("ask", ["--dangerously-skip-permissions"], "Its mode is bypass, as you asked."),
        ("bypass", ["--no-dangerously-skip-permissions"], "Its mode is ask, as you asked."),
        ("read-only", ["--cmd", "sleep 60"], "parent is read-only, but sleep 60 cannot be."),
    ],
)
def test_the_mode_is_stated_with_its_reason(world, mode, flags, sentence):
    root = world.start("practice", "--mode", mode)
    assert sentence in said(world, "child", "--from", root.id, *flags)


def test_a_fork_says_when_its_maker_narrowed_it(world, root):
    wide = world.start("practice", "--mode", "bypass")
    output = root.ask(f"RUN: child --from {wide.id}").texts("tool")[-1]
    assert "Its mode is edit, as the agent that made it may do no more." in output


def test_each_entrant_of_a_race_states_its_mode(world, root):
    race = "race", root.id, "--to", "practice:a,practice:b", "--prompt", "task", "--json"
    assert world.forkmux(*race).err.count("Its mode is edit, as in its parent.") == 2


def test_codex_says_that_it_is_read_only_for_a_parent_that_asks(world):
    root = world.start("practice", "--mode", "ask")
    root.ask("remember the plum")
    world.install("codex")
    notice = world.forkmux("fork", root.id, "--to", "codex", "--json").err
    assert "Its mode is read-only. It would be ask, as in its parent, but Codex has no" in notice


def test_a_mode_that_cannot_be_seen_is_not_claimed_for_the_parent(world):
    parent = world.start("gemini")
    parent.ask("remember the plum")
    parent.enter("/model")
    parent.becomes("waiting")
    fork = said(world, "child", "--from", parent.id, "--to", "practice")
    assert "Its mode is read-only, as its parent's mode cannot be seen now." in fork
    assert "parent is read-only" not in said(world, "child", "--from", parent.id, "--cmd", "true")
