import time

import pytest

from forkmux.workflows.fork import excerpts


def test_the_excerpt_is_switched_or_dropped_and_the_question_is_edited(world, root, attach):
    client = attach()
    world.script("xclip", "printf 'copied \\033]2;x\\007 [/b]'")
    world.tmux("set-buffer", "dragged")
    client.select(root, "the plum", 8)
    client.popup("B", "● selection  ○ tmux buffer  ○ clipboard  ○ none")
    client.shows("│ the plum")
    client.keys("Tab")
    client.shows("│ dragged")
    client.keys("Tab")
    client.shows("│ copied ␛]2;x␇ [/b]")
    client.keys("C-x")
    client.shows("● none")
    client.type("is it wrong\x17ripe?\x01why ")
    client.paste("one\ntwo ")
    client.shows("Ask > why one↵two is it ripe?")
    client.keys("Enter")
    assert world.request("ripe?").prompt == "why one\ntwo is it ripe?"


def test_an_earlier_turn_is_picked_and_an_empty_question_sends_nothing(world, root, attach):
    root.ask("remember the fig")
    client = attach()
    world.tmux("set-buffer", "a pear")
    client.popup("B", "● tmux buffer")
    client.keys("Up")
    client.shows("▸   2  remember the fig")
    client.keys("Up", "Enter")
    client.shows("up to turn 1: remember the plum")
    client.keys("Enter")
    client.popup_closes()
    branch = world.chat("a-pear")
    client.is_on(branch)
    branch.shows('> Re "a pear":')
    assert len(world.model.requests) == 2
    assert branch.say("ripe?").texts("user") == ["remember the plum", 'Re "a pear": ripe?']


@pytest.mark.parametrize("key", ["C-c", "Escape"])
def test_cancelling_leaves_nothing(world, root, attach, app, key):
    client = attach()
    client.select(root, "the plum", 8)
    client.popup("B", "● selection")
    client.type("never mind")
    client.shows("never mind")
    client.keys(key)
    client.popup_closes()
    assert world.panes() == [root.id]
    assert not app.conversations.all()
    assert not world.tmux("list-buffers")
    assert not list(world.state.glob("selection*"))
    assert (root.get("pane_mode"), root.get("selection_present")) == ("copy-mode", "1")


def test_a_failure_stays_and_the_question_can_be_had_back(world, root, attach):
    world.configure("max_open = 0")
    client = attach()
    client.popup("B", "nothing is selected or copied")
    client.type("a long question\r")
    client.shows("which is the limit")
    client.keys("Up")
    client.shows("Ask > a long question")
    client.keys("Enter")
    client.shows("which is the limit")
    client.keys("q")
    client.popup_closes()
    assert world.panes() == [root.id]


def test_each_key_says_so_in_a_pane_with_no_agent(world, attach):
    shell = world.open()
    client = attach(size=(50, 14))
    for key in "BTXF":
        client.popup(key, "No agent runs in this pane.")
        client.keys("q")
        client.popup_closes()
    client.prefix("N")
    client.shows("No conversation waits")
    assert shell.get("pane_in_mode") == "0"  # where run-shell would show any output


def test_the_command_asks_on_a_terminal(world, root, screen):
    asking = screen("branch", root.id, "--text", "the plum", "--name", "stone")
    asking.shows("│ the plum")
    asking.type("why?\r")
    assert asking.exit_code() == 0
    asking.shows("Opened stone")
    assert world.request("why?").prompt == 'Re "the plum": why?'


def test_a_stale_clipboard_hides_no_drag_and_a_stale_drag_no_clipboard(
    world, root, app, monkeypatch
):
    def first(clipboard, buffer):
        world.script("wl-paste", f"printf '{clipboard}'")
        if buffer:
            world.tmux("set-buffer", buffer)
        return excerpts.on_offer(app, app.tmux.pane(root.id))[0].source

    assert first("copied", None) == "clipboard"
    assert first("remember", "dragged elsewhere") == "tmux buffer"
    world.fork("branch", root, "--text", "dragged elsewhere")
    assert first("copied", None) == "clipboard"  # the drag has served

    later = time.time() + 3600
    monkeypatch.setattr(time, "time", lambda: later)
    assert first("copied", "not on screen") == "clipboard"
    assert first("copied", "the plum") == "tmux buffer"
    assert first("remember", "the plum") == "clipboard"
    assert first("\\211PNG\\0", "not on screen") == "tmux buffer"


def test_a_clipboard_program_that_fails_or_hangs_gives_way(world, app):
    world.script("pbpaste", "echo broken; exit 1")
    world.script("wl-paste", "sleep 600")
    world.script("xclip", "printf 'the third'")
    assert excerpts.on_offer(app, None) == [("clipboard", "the third")]


def test_the_delete_key_asks_and_outlives_the_only_window(world, root, attach):
    branch = world.fork("branch", root, "--name", "quest", "--ask", "why?").becomes("idle")
    world.forkmux("stop", "proj")
    root.closes()
    client = attach()
    client.popup("X", "Delete quest?")
    client.keys("Enter")
    client.popup_closes()
    assert branch.exists()

    client.popup("X", "quest (practice, idle)")
    client.keys("y")
    client.shows("Deleted quest.")
    client.popup_closes()
    client.is_on(world.chat("proj"))
    assert [row["name"] for row in world.conversations()] == ["proj"]


def test_the_fork_key_opens_the_dialog_and_the_next_key_finds_who_waits(world, attach):
    root = world.start("practice", "--mode", "ask")
    root.ask("remember the plum")
    client = attach()
    client.popup("F", "own worktree")
    client.type("the task\t\t\t\tdocs/\tside\r")
    client.popup_closes()
    assert world.request("the task").texts("user")[0] == "remember the plum"
    world.forkmux("send", "side", "RUN: touch x")
    fork = world.chat("side").becomes("waiting")
    assert (fork.row["lane"], bool(fork.row["worktree"])) == (["docs/"], True)
    client.is_on(root)
    client.prefix("N")
    client.is_on(fork)
    client.shows("Run it?")
