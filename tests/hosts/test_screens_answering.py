"""Replying to a fork on a host, and reviewing its work."""

import re

import pytest

from forkmux.core.conversations import glances, resolve
from forkmux.core.hosts import requests
from rig import eventually
from rig.replying import press, reply_to


def asking(world, root):
    world.forkmux("fork", root.id, "--host", "big", "--name", "far", "--mode", "ask")


def runs(world):
    return world.forkmux("exec", "far", "--", "cat", "runs", code=None).out.split()


@pytest.mark.extended
def test_a_reply_is_sent_and_its_dialog_is_answered_in_place(world, root, big):
    asking(world, root)
    screen = reply_to(world, "far")
    screen.shows("practice on big")
    screen.shows("No answer yet.")
    screen.type("RUN: echo ran >> runs")
    screen.press_until("Enter", "Run it?")
    screen.shows("Your keys go to")
    press(screen, "Enter")
    screen.shows("DONE:")
    screen.shows("Esc leave")
    assert runs(world) == ["ran"]

    big.link.cut()
    screen.shows("unknown")
    screen.shows("Check that")
    big.link.mend()
    screen.shows("DONE:")


@pytest.mark.extended
def test_claudes_dialog_is_answered_from_the_dashboard_which_shows_its_usage(world, root, big):
    for machine in (world, big):
        machine.install("claude")
    big.trust_project("claude")
    fork = "fork", root.id, "--host", "big", "--name", "far", "--agent", "claude", "--mode", "ask"
    world.forkmux(*fork, "--prompt", "RUN: touch x; echo ran >> runs")
    dashboard = world.terminal("forkmux", size=(140, 40))
    dashboard.shows(re.compile(r"far .*waiting"))
    dashboard.type("w ")
    dashboard.shows("Do you want to proceed?")
    press(dashboard, "Down")
    dashboard.shows("❯ 2.")
    press(dashboard, "Up")
    dashboard.shows("❯ 1.")
    press(dashboard, "Enter")
    dashboard.shows("Esc leave")
    dashboard.shows("DONE:")
    assert runs(world) == ["ran"]
    dashboard.keys("Escape")
    dashboard.shows("TOKENS")


def test_a_key_that_arrives_late_does_not_answer_the_next_dialog(world, app, root, big):
    asking(world, root)
    fork = resolve(app, "far").conversation

    def dialog_for(word):
        world.forkmux("send", "far", f"RUN: echo {word} >> runs")

        def shown():
            dialog = glances.ask(app, fork, requests.ShowDialog(fork.id), requests.Showing).dialog
            return dialog if dialog and f"echo {word}" in dialog.screen else None

        return eventually(shown)

    def enter(key, dialog):
        asked = requests.Press(fork.id, key, dialog, (), "\r", False)
        return glances.ask(app, fork, asked, requests.Pressed).outcome

    first = dialog_for("one")
    assert enter("a", first) == "PASSED"
    world.forkmux("wait", "far")
    second = dialog_for("two")
    assert enter("b", first) == "GONE"
    assert enter("a", second) == "UNCONFIRMED"  # the same request again
    assert runs(world) == ["one"]


@pytest.mark.extended
def test_the_review_notices_new_work_and_says_what_needs_the_files(world, root, big, far, does):
    does("far", "echo first > one.txt")
    review = world.terminal("forkmux", "review", "far")
    review.shows("far  on big  idle")
    review.shows("first")
    big.forkmux("send", "far", "RUN: echo second > two.txt")
    review.shows("2 files")
    for key, words in [("e", "none here to edit"), ("b", "who wrote a line"), ("o", "a reviewer")]:
        review.keys(key)
        review.shows(words)
        review.keys("Escape")
        review.hides(words)
    refusal = world.forkmux("review", "far", "--ask", "practice", code=1).err
    assert "The files of far are on big" in refusal

    big.link.cut()
    review.shows("big does not answer")
    big.forkmux("send", "far", "RUN: echo third > three.txt")
    big.forkmux("wait", "far")
    big.link.mend()
    review.shows("3 files")
    review.hides("does not answer")


@pytest.mark.extended
def test_the_comparison_notices_a_turn_on_a_host(world, root, big):
    race = "race", root.id, "--to", "practice,practice", "--host", "big,local", "--name", "duel"
    world.forkmux(*race, "--prompt", "RUN: echo first > one.txt")
    there = next(row for row in world.conversations() if row["host"])
    world.forkmux("wait", there["id"])
    comparison = world.terminal("forkmux", "compare", "duel", "--view")
    comparison.shows("+first")
    comparison.shows("HOST")
    big.forkmux("send", there["id"], "RUN: echo second > one.txt")
    comparison.shows("+second")
