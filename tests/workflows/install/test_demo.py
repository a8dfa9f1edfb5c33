import re

import pytest

from forkmux.workflows.install.demo.tour import STEPS

# What each step leaves on a terminal of 80x24, whether in the guide or above it.
SEEN = [
    ["── fix-the-flaky-tests ──", "I remember 1 earlier turn"],
    ['> Re "the proxy": which one?', "└─ ● why"],
    ["Opened retry", "Opened tests"],
    ["1 waiting (tests)", "Space answer"],
    ["Sent to retry.", "since your review", "range(3)"],
    ["failed (exit 1)", "passed in"],
    ["Turn 3 broke it.", "Prompt: make the chunks smaller"],
    ["webapp--at-2 goes on from the end of turn 2"],
    ["usage limit", "retry--spare has taken over", "test_retry.py covers"],
    ["The check passed", "on the branch retry, from main: 2 files", "Removed 1 fork"],
]


def play(terminal, number):
    terminal.shows(re.compile(rf"(?s)\n{number}/{len(STEPS)} .*Ctrl-N plays"))
    terminal.keys("C-n")
    terminal.shows(re.compile("Ctrl-N (goes on|ends)"))


def test_the_tour_goes_through_a_whole_day_on_a_small_terminal_and_leaves_nothing(world):
    for agent in ("claude", "codex"):
        world.script(agent, f'[ "$1" = --version ] || echo "$@" >>{world.home}/started')
    before = set(world.home.rglob("*"))
    terminal = world.terminal("forkmux", "demo", size=(80, 24))
    for number, (step, texts) in enumerate(zip(STEPS, SEEN, strict=True), 1):
        play(terminal, number)
        for text in (step.title, *texts):
            terminal.shows(text)
        terminal.keys("C-n")
    assert terminal.exit_code() == 0
    assert set(world.home.rglob("*")) == before
    assert world.panes() == []


def test_a_step_that_the_user_has_spoilt_says_why_and_the_tour_goes_on(world):
    terminal = world.terminal("forkmux", "demo")
    terminal.shows("Ctrl-N plays")
    terminal.prefix("c")
    terminal.type("forkmux child --from webapp --name why --cmd cat && echo taken$?\r")
    terminal.shows("taken0")
    play(terminal, 1)
    terminal.keys("C-n")
    play(terminal, 2)
    terminal.shows("`forkmux branch` exited with code")
    terminal.keys("C-n")
    terminal.shows(STEPS[2].title)
    terminal.keys("C-q")
    assert terminal.exit_code() == 0


@pytest.mark.extended
def test_with_no_terminal_it_plays_itself_and_prints_what_the_screens_would_show(world):
    played = world.forkmux("demo").out
    assert re.search(r"tests +practice +waiting", played)
    assert "+    return any(send(chunk) for _ in range(3))" in played
    assert re.search(r"resume--practice-expert .* passed", played)
    assert "Removed 1 fork" in played
