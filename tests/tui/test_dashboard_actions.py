"""The keys that act on conversations."""

import re
from pathlib import Path

import pytest

from rig import eventually


def test_a_fork_is_made_read_messaged_renamed_stopped_deleted_and_undone(world, root, screen):
    dashboard = screen()
    dashboard.row("proj")
    dashboard.type("fRUN: seq 100 > a.txt\t\t\t\t/docs\tside\r")
    dashboard.shows("is an absolute path")
    dashboard.type("\t\t\t\t\x01\x04\r")
    dashboard.is_at("side")
    side = world.chat("side")
    side.shows("DONE")
    (world.project / "new.txt").write_text("new\n")
    dashboard.type("\t\t")
    dashboard.shows("1 file, +100 -0  0 commits and 1 file behind  lane docs")
    dashboard.shows("Outside its lane: a.txt")
    dashboard.keys("J")
    dashboard.hides("Outside its lane")
    dashboard.keys("K")
    dashboard.shows("Outside its lane")
    dashboard.keys("D")
    dashboard.shows("The work of side")
    dashboard.keys("G")
    dashboard.shows("+100 ")
    dashboard.escape("The work of side")

    dashboard.keys("m")
    dashboard.shows("Send to side")
    dashboard.paste("one;\n$(two)")
    dashboard.keys("C-j", "3", "Enter")
    dashboard.shows("Sent to side.")
    assert world.request("one;").prompt == "one;\n$(two)\n3"

    dashboard.type("r\x15aside\r")
    dashboard.row("aside", "done")
    dashboard.keys("M")
    dashboard.row("aside", "idle")
    dashboard.keys("x")
    dashboard.shows("Stop aside, which is idle?")
    dashboard.keys("y")
    dashboard.row("aside", "closed")
    dashboard.keys("s")
    dashboard.row("aside", "idle")

    work = Path(side.row["cwd"], "a.txt")
    for key in ("X", "C-x"):
        dashboard.go("aside")
        dashboard.keys(key)
        dashboard.shows("unapplied work in 1 file")
        dashboard.keys("y")
        dashboard.shows("Deleted aside. u brings it back.")
        assert not work.exists()
        dashboard.keys("u")
        dashboard.shows("Undo the deletion of aside?")
        dashboard.keys("y")
        dashboard.shows("Undid the deletion")
        assert work.exists()


def test_the_screen_works_while_a_sync_waits_and_quitting_then_asks(world, root, screen):
    side = world.fork("fork", root, "--name", "side", "--prompt", "HOLD").becomes("busy")
    (world.project / "new.txt").write_text("new\n")
    dashboard = screen()
    dashboard.go("side")
    dashboard.keys("y")
    dashboard.shows("side is busy. Waiting")
    dashboard.keys("k")
    dashboard.is_at("proj")
    dashboard.keys("q")
    dashboard.shows("Quit before this has finished?")
    dashboard.keys("n")
    world.model.release()
    dashboard.shows("Synced side")
    assert Path(side.row["cwd"], "new.txt").exists()

    dashboard.keys("y")
    dashboard.shows("Any key closes")
    dashboard.keys("Space", "C")
    dashboard.shows("proj is not in a race.")


def test_a_past_conversation_is_found_and_then_forked_or_resumed(world, root, screen):
    root.enter("/clear")
    root.ask("something else")
    dashboard = screen()
    dashboard.row("proj")
    dashboard.type("Splum agent:codex")
    dashboard.shows("No conversation has all of those words.")
    dashboard.type("\x15plu agent:practice in:~/proj")
    dashboard.shows("Turn 1: remember the plum")
    dashboard.keys("C-f")
    dashboard.shows("own worktree")
    dashboard.type("which fruit?\r")
    assert world.request("which fruit?").texts("user")[0] == "remember the plum"
    dashboard.shows("Opened ")

    root.enter("/quit")
    dashboard.row("main", "stopped")
    dashboard.go("main")
    dashboard.keys("R")
    dashboard.shows(re.compile("something else.*\n.*remember the plum"))
    dashboard.type("else\r")
    eventually(world.focus, dashboard.screen)
    assert world.chat(world.focus()).say("go on").texts("user") == ["something else", "go on"]


@pytest.mark.extended
def test_fork_sync_hand_back_and_apply_on_real_agents(world, attach):
    world.install("codex")
    root = world.start("claude", "--permission-mode", "acceptEdits")
    root.ask("remember the plum")
    world.open("forkmux", session="board")
    dashboard = attach("board")
    dashboard.go("proj")
    dashboard.keys("f")
    dashboard.shows("● claude  ○ codex".replace("● ", "●\xa0").replace("○ ", "○\xa0"))
    dashboard.type("RUN: echo ripe > plum.txt\tc\th\r")
    dashboard.is_at("proj--codex")
    request = world.request("RUN: echo ripe")
    assert (request.agent, request.texts("user")[0]) == ("codex", "remember the plum")
    folder = Path(world.conversation("proj--codex")["cwd"])
    eventually((folder / "plum.txt").exists, world.describe)

    (world.project / "fig.txt").write_text("sweet\n")
    dashboard.keys("y")
    dashboard.shows("Synced proj--codex: 0 commits; 1 file")
    assert (folder / "fig.txt").read_text() == "sweet\n"
    assert world.request("was merged into your files").agent == "codex"

    dashboard.keys("F")
    dashboard.shows("Handed back to proj.")
    assert world.request("has handed back its work").agent == "claude"
    assert not (world.project / "plum.txt").exists()

    dashboard.keys("A")
    dashboard.shows("Apply the work of proj--codex (1 file, +1 -0)")
    dashboard.keys("y")
    dashboard.shows("Applied 1 file, +1 -0.")
    assert (world.project / "plum.txt").read_text() == "ripe\n"


def test_a_conflict_shows_until_it_is_resolved(world, root, screen):
    side = world.fork("fork", root, "--name", "side")
    Path(side.row["cwd"], "README.md").write_text("the fork's\n")
    (world.project / "README.md").write_text("the parent's\n")
    world.forkmux("sync", "side", code=3)
    world.forkmux("wait", "side")
    assert "idle, conflict" in world.forkmux("ls").out
    dashboard = screen()
    dashboard.row("side", "conflict")
    dashboard.go("side")
    dashboard.keys("D")
    dashboard.shows("1 conflict to resolve")
    assert "up to date" not in dashboard.screen()
    dashboard.keys("Escape")

    side.ask("RUN: echo both >README.md")
    dashboard.row("side", "done")
    assert "conflict" not in world.forkmux("ls").out


def test_a_warning_is_shown_afterwards_and_progress_is_not(world, root, screen):
    world.configure('summarize = "claude"')
    world.script(
        "claude", f"echo {'overloaded ' * 40} >&2; until [ -e ~/go ]; do sleep .1; done; exit 1"
    )
    dashboard = screen()
    dashboard.row("proj")
    dashboard.keys("f")
    dashboard.click_on("brief")
    dashboard.shows("●\xa0brief")
    dashboard.keys("Enter")
    dashboard.shows("Asking claude for a brief of 1 turn…")
    (world.home / "go").touch()
    dashboard.shows(
        re.compile(r"(?s)Warning: claude wrote no brief.*overloaded.*….*Any key closes")
    )
    assert "Asking claude" not in dashboard.screen()
