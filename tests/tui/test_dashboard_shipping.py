"""Checking, serving, landing and cleaning from the dashboard, and the questions on the way."""

import re
import sys
from pathlib import Path

from rig import eventually
from rig.repositories import Fork, landed_changes, trusted, write


def test_a_check_runs_and_its_log_opens_if_it_fails(world, app, screen):
    trusted(world, """check = "echo '[b]looking[/b]'; grep good a.txt\"""")
    fork = Fork(app, world.project)
    write(fork.path, {"a.txt": "bad\n"})
    dashboard = screen(size=(80, 24))
    dashboard.row("side", r"\+1 -0")
    dashboard.keys("t")
    dashboard.shows(
        re.compile(r"(?s)The check of side.*\n│ \[b\]looking.*The check failed \(exit 1")
    )
    dashboard.escape("Space page")
    dashboard.row("side", "✗")

    write(fork.path, {"a.txt": "good at last\n"})
    dashboard.keys("t")
    dashboard.shows("The check of side passed")
    dashboard.row("side", "✓")
    dashboard.keys("T")
    dashboard.shows("│ good at last")
    dashboard.escape("good at last")
    dashboard.click_on(" check  ")
    dashboard.shows("│ good at last")


def test_trust_is_asked_for_in_a_dialog_that_shows_the_file(world, app, screen):
    fork = Fork(app, world.project)
    write(world.project, {".forkmux.toml": '[worktree]\ncheck = "touch ~/ran"\n'})
    dashboard = screen()
    dashboard.row("side")
    dashboard.keys("t")
    dashboard.shows(re.compile(r'(?s)Trust it\?.*is not trusted yet.*check = "touch ~/ran"'))
    dashboard.keys("Enter")
    dashboard.shows("Nothing was changed.")
    assert not (world.home / "ran").exists()

    dashboard.keys("t")
    dashboard.shows("Trust it?")
    dashboard.keys("y")
    dashboard.shows("The check of side passed")
    assert (world.home / "ran").exists()
    assert "not trusted" not in dashboard.screen()
    world.forkmux("check", fork.id)


def test_a_dialog_after_slow_work_waits_until_the_user_has_finished_a_form(world, root, screen):
    trusted(world, 'check = "until [ -e ~/go ]; do sleep .1; done; false"')
    world.fork("fork", root, "--name", "side")
    dashboard = screen()
    dashboard.go("side")
    dashboard.keys("t")
    dashboard.shows("Checking side: until")
    dashboard.type("mthe first half")
    dashboard.shows("the first half")
    (world.home / "go").touch()
    dashboard.shows("The check of side failed")
    dashboard.type(", quite the rest\r")
    assert world.request("the first half").prompt == "the first half, quite the rest"
    dashboard.shows("The check failed (exit 1).")


def test_init_and_dev_are_reached_from_the_dashboard(world, root, screen):
    write(world.project, {"Makefile": "test:\n\ttrue\n"})
    side = world.fork("fork", root, "--name", "side")
    dashboard = screen()
    dashboard.go("side")
    dashboard.run("init")
    dashboard.shows("Write this as ~/proj/.forkmux.toml?")
    dashboard.keys("y")
    dashboard.shows("Wrote ~/proj/.forkmux.toml.")

    serve = f"exec {sys.executable} -m http.server --bind 127.0.0.1 $FORKMUX_PORT"
    write(world.project, {".forkmux.toml": f'[worktree]\ndev = "{serve}"\n'})
    dashboard.run("trust")
    dashboard.shows("http.server")
    dashboard.keys("y")
    dashboard.shows(".forkmux.toml is trusted.")
    dashboard.keys("V")
    dashboard.shows(f"The server of side is at http://localhost:{side.row['worktree']['port']}.")
    dashboard.row("side--dev")


def test_work_is_landed_with_its_message_edited_and_then_cleaned_away(world, root, screen):
    side = world.fork(
        "fork", root, "--name", "side", "--prompt", "ripen it\nRUN: echo ripe > a.txt"
    )
    world.fork("fork", root, "--name", "busy")
    dashboard = screen(size=(80, 24))
    dashboard.row("side", "done", r"\+1 -0")
    dashboard.go("side")
    dashboard.type("L at last\tbad..name\r")  # all before the form shows
    dashboard.shows(re.compile(r"(?s)Ripen it at last.*bad\.\.name.*bad\.\.name.*Esc cancel"))
    dashboard.type("\t\x15ripe\r")
    dashboard.shows("on the branch ripe, from main: 1 file, +1 -0.")
    assert landed_changes(world, "ripe") == {"a.txt": "ripe\n"}
    assert world.git("log", "-1", "--format=%s", "ripe") == "Ripen it at last\n"

    world.git("merge", "ripe")
    dashboard.keys("Z")
    dashboard.shows(re.compile("(?s)There is nothing to clean.*side stays, as it is open"))
    dashboard.keys("Enter", "x")
    dashboard.shows("Stop side")
    dashboard.keys("y")
    dashboard.shows("Stopped side.")
    dashboard.keys("Z")
    dashboard.shows(re.compile(r"(?s)Remove 1 fork.*merged.*side.*busy stays, as it is open"))
    dashboard.keys("y")
    dashboard.shows("Removed 1 fork")
    assert not Path(side.row["cwd"]).exists()


def test_a_pull_request_is_opened_only_after_the_user_has_agreed(world, github, app, screen):
    write(Fork(app, world.project, task="add the plum").path, {"plum.txt": "ripe\n"})
    dashboard = screen(size=(80, 24))
    dashboard.row("side", r"\+1 -0")
    dashboard.type("L\t\t\tpp\r")
    dashboard.shows(re.compile(r"(?s)Push it, and open the pull request\?.*plum.txt"))
    dashboard.keys("n")
    dashboard.shows("Nothing was changed.")
    assert "side" not in world.git("ls-remote", "--heads", "origin")

    dashboard.keys("Enter")
    dashboard.shows("Push it, and open")
    dashboard.keys("y")
    dashboard.shows("Opened the pull request: ")
    assert "refs/heads/side" in world.git("ls-remote", "--heads", "origin")
    dashboard.keys("Enter")
    dashboard.row("side", "PR")
    eventually(lambda: app.conversations.named("side").pull_request)
