"""The keys that act on conversations."""

import re
from pathlib import Path

from rig import eventually


def test_a_fork_is_made_read_messaged_renamed_stopped_deleted_and_undone(world, root, screen):
    board = screen()
    board.row("main", "idle")
    board.type("fRUN: seq 100 > a.txt\t\t\t\t/docs\tside\r")
    board.shows("is an absolute path")
    board.type("\t\t\t\t\x01\x04\r")
    board.is_at("side")
    side = world.chat("side")
    side.shows("DONE")
    (world.project / "new.txt").write_text("new\n")
    board.type("\t\t")
    board.shows("1 file, +100 -0  0 commits and 1 file behind  lane docs")
    board.shows("Outside its lane: a.txt")
    board.keys("J")
    board.hides("Outside its lane")
    board.keys("K")
    board.shows("Outside its lane")
    board.keys("D")
    board.shows("The work of side")
    board.keys("G")
    board.shows("+100 ")
    board.escape("The work of side")

    board.keys("m")
    board.shows("Send to side")
    board.paste("one;\n$(two)")
    board.keys("C-j", "3", "Enter")
    board.shows("Sent to side.")
    assert world.request("one;").prompt == "one;\n$(two)\n3"

    board.type("r\x15aside\r")
    board.row("aside", "idle")
    board.keys("x")
    board.shows("Stop aside, which is idle?")
    board.keys("y")
    board.row("aside", "closed")
    board.keys("s")
    board.row("aside", "idle")

    work = Path(side.row["cwd"], "a.txt")
    for key in ("X", "C-x"):
        board.go("aside")
        board.keys(key)
        board.shows("unapplied work in 1 file")
        board.keys("y")
        board.shows("Deleted aside. u brings it back.")
        assert not work.exists()
        board.keys("u")
        board.shows("Undo the deletion of aside?")
        board.keys("y")
        board.shows("Undid the deletion")
        assert work.exists()


def test_the_screen_works_while_a_sync_waits_and_quitting_then_asks(world, root, screen):
    side = world.fork("fork", root, "--name", "side", "--prompt", "HOLD").becomes("busy")
    (world.project / "new.txt").write_text("new\n")
    board = screen()
    board.go("side")
    board.keys("y")
    board.shows("side is busy. Waiting")
    board.keys("k")
    board.is_at("main")
    board.keys("q")
    board.shows("Quit before this has finished?")
    board.keys("n")
    world.model.release()
    board.shows("Synced side")
    assert Path(side.row["cwd"], "new.txt").exists()

    board.keys("y")
    board.shows("Any key closes")
    board.keys("Space", "C")
    board.shows("proj is not in a race.")


def test_a_past_conversation_is_found_and_then_forked_or_resumed(world, root, screen):
    root.enter("/clear")
    root.ask("something else")
    board = screen()
    board.row("main", "idle")
    board.type("Splum agent:codex")
    board.shows("No conversation has all of those words.")
    board.type("\x15plu agent:practice in:~/proj")
    board.shows("Turn 1: remember the plum")
    board.keys("C-f")
    board.shows("own worktree")
    board.type("which fruit?\r")
    assert world.request("which fruit?").texts("user")[0] == "remember the plum"
    board.shows("Opened ")

    root.enter("/quit")
    board.row("main", "stopped")
    board.go("main")
    board.keys("R")
    board.shows(re.compile("something else.*\n.*remember the plum"))
    board.type("else\r")
    eventually(world.focus, board.screen)
    assert world.chat(world.focus()).say("go on").texts("user") == ["something else", "go on"]


def test_fork_sync_hand_back_and_apply_on_real_agents(world, attach):
    world.install("codex")
    root = world.start("claude", "--permission-mode", "acceptEdits")
    root.ask("remember the plum")
    world.open("forkmux", session="board")
    board = attach("board")
    board.go("main")
    board.keys("f")
    board.shows("● claude  ○ codex".replace("● ", "●\xa0").replace("○ ", "○\xa0"))
    board.type("RUN: echo ripe > plum.txt\tc\th\r")
    board.is_at("proj--codex")
    request = world.request("RUN: echo ripe")
    assert (request.agent, request.texts("user")[0]) == ("codex", "remember the plum")
    folder = Path(world.conversation("proj--codex")["cwd"])
    eventually((folder / "plum.txt").exists, world.describe)

    (world.project / "fig.txt").write_text("sweet\n")
    board.keys("y")
    board.shows("Synced proj--codex: 0 commits; 1 file")
    assert (folder / "fig.txt").read_text() == "sweet\n"
    assert world.request("was merged into your files").agent == "codex"

    board.keys("F")
    board.shows("Handed back to proj.")
    assert world.request("has handed back its work").agent == "claude"
    assert not (world.project / "plum.txt").exists()

    board.keys("A")
    board.shows("Apply the work of proj--codex (1 file, +1 -0)")
    board.keys("y")
    board.shows("Applied 1 file, +1 -0.")
    assert (world.project / "plum.txt").read_text() == "ripe\n"


def test_a_conflict_shows_until_it_is_resolved(world, root, screen):
    side = world.fork("fork", root, "--name", "side")
    Path(side.row["cwd"], "README.md").write_text("the fork's\n")
    (world.project / "README.md").write_text("the parent's\n")
    world.forkmux("sync", "side", code=3)
    world.forkmux("wait", "side")
    assert "idle, conflict" in world.forkmux("ls").out
    board = screen()
    board.row("side", "conflict")
    board.go("side")
    board.keys("D")
    board.shows("1 conflict to resolve")
    assert "up to date" not in board.screen()
    board.keys("Escape")

    side.ask("RUN: echo both >README.md")
    board.row("side", "fork")
    assert "conflict" not in world.forkmux("ls").out
