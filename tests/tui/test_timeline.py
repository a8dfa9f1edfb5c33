import re

import pytest

from rig import eventually
from rig.repositories import read, write


@pytest.fixture
def chat(world):
    world.set_up()
    started = world.start()
    started.ask("RUN: echo [b]plum > a.txt")
    write(world.project, {"mine.txt": "by hand\n"})
    started.ask("RUN: echo rotten >> a.txt")
    started.ask("only talk")
    return started


@pytest.mark.parametrize("size", [(80, 24), (160, 40)])
def test_it_shows_each_turns_diff_and_bisects(world, chat, screen, size):
    view = screen("log", "--browse", size=size)
    view.shows(re.compile(r"2  \d\d:\d\d  RUN: echo rotten >> a.txt +\+1 -0"))
    view.shows("It changed no file.")
    view.keys("k")
    view.shows("+rotten")
    view.shows("between turns: mine.txt")
    view.keys("k")
    view.shows("+[b]plum")
    view.type("b! grep -q rotten a.txt\r")
    view.shows("Turn 2 broke it. The last good turn is 1.")
    view.shows("+rotten")
    view.keys("q")
    assert view.exit_code() == 0


@pytest.mark.extended
def test_from_the_dashboard_a_fork_gets_the_files_of_the_chosen_turn(world, chat, screen):
    dashboard = screen()
    dashboard.go("proj")
    dashboard.type("lkkf")
    dashboard.shows("Fork proj from the end of turn 1")
    dashboard.type("try again\r")
    dashboard.is_at("proj--practice")
    assert world.request_for("try again").texts("user") == [
        "RUN: echo [b]plum > a.txt",
        "try again",
    ]
    files = read(world.conversation("proj--practice")["cwd"])
    assert files == {"README.md": "hello\n", "a.txt": "[b]plum\n"}


@pytest.mark.extended
def test_from_the_tree_it_rewinds_the_pane_under_the_popup(world, chat, attach):
    client = attach()
    client.popup("T", "you are here")
    client.keys("C-t")
    client.shows("3 turns")
    client.type("kkr")
    client.shows("Rewind proj to the end of turn 1?")
    client.keys("n")
    client.hides("Rewind proj")
    assert "rotten" in read(world.project)["a.txt"]
    client.keys("r")
    client.shows("deleted   +0 -1  mine.txt")
    client.keys("y")
    client.shows("Put back 2 files. proj--at-1 goes on")
    client.is_on(world.chat("proj--at-1"))
    client.keys("C-z")
    client.shows("Undo the rewind of proj?")
    client.keys("y")
    eventually(lambda: "mine.txt" in read(world.project), client.screen)
    client.is_on(world.chat("proj"))


def test_the_review_tells_which_turn_wrote_the_line(world, chat, screen):
    view = screen("review", "proj", size=(80, 24))
    view.shows("rotten")
    view.type("\rG")
    view.shows("turn 2: RUN: echo rotten")
    view.keys("k")
    view.shows("turn 1: RUN: echo [b]plum")
    view.keys("b")
    view.shows("Written in turn 1 of proj")
    view.escape("Written in")
    view.type("JG")
    view.shows("not by a turn")
