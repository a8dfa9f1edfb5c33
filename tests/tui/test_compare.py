import re
from pathlib import Path

from rig import eventually

TASK = "RUN: case $PWD in *practice-2-*) echo right;; *) echo '[/b]wrong';; esac > answer.txt"
CHECK = "cat answer.txt; grep -q right answer.txt"


def test_a_race_is_compared_followed_up_and_picked(world, root, screen):
    entries = ("--to", "practice,practice", "--name", "try")
    world.forkmux("race", root.id, *entries, "--prompt", TASK, "--check", CHECK)
    view = screen("compare", "try", "--view", size=(80, 24))
    view.shows(re.compile(r"try--practice +idle +failed.*\n.*try--practice-2 +idle +passed"))
    view.shows(re.compile(r"(?ms)││ \+right.*^│ \+\[/b\]wrong"))
    view.keys("Space")
    view.shows(re.compile(r"(?ms)^│ \+right.*││ \+\[/b\]wrong"))
    view.keys("b")
    view.shows("From try--practice to try--practice-2")
    view.shows(re.compile(r"-\[/b\]wrong.*\n.*\+right"))
    view.keys("b", "l")
    view.shows(re.compile(r"\$ cat answer.txt.*\n.*right"))
    view.escape("$ cat")

    view.type("mjust you\r")
    view.shows("Sent to try--practice-2.")
    view.type("MRUN: echo right > more.txt\r")
    view.shows(re.compile(r"(?s)failed \(exit 1\) +cleanly +2 .*passed in \S+ +cleanly +2 "))
    assert len([r for r in world.model.requests if r.prompt == "just you"]) == 1
    view.keys("q")
    assert view.exit_code() == 0

    dashboard = screen()
    dashboard.go("try--practice-2")
    dashboard.keys("C")
    dashboard.shows("» try--practice-2")
    dashboard.keys("j", "p")
    dashboard.shows("Pick try--practice-2")
    dashboard.keys("y")
    dashboard.shows("Remove the 1 other entrant?")
    dashboard.keys("y")
    dashboard.shows("Picked try--practice-2.")
    assert (world.project / "answer.txt").read_text() == "right\n"
    assert [row["name"] for row in world.conversations()] == ["proj", "try--practice-2"]


def test_the_view_runs_no_check_if_told_so_and_quitting_ends_one(world, root, screen):
    race = "race", root.id, "--to", "practice", "--name", "try", "--prompt", "hello", "--json"
    (entrant,) = world.forkmux(*race, "--check", "touch junk; sleep 600").json
    world.forkmux("wait", entrant["name"])
    junk = Path(entrant["cwd"], "junk")
    view = screen("compare", "try", "--view", "--no-check")
    view.shows("ECHO: hello")
    view.keys("l")
    view.shows("No check has run")
    assert not junk.exists()
    view.escape("No check has run")
    view.keys("r")
    eventually(junk.exists)
    view.keys("q")
    assert view.exit_code() == 0
    assert not junk.exists()
    eventually(lambda: "sleep" not in world.programs())
