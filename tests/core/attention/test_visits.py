"""`done` goes once the user has had the pane in front of them, with nothing of forkmux running."""

import pytest

from rig import eventually
from rig.inbox import awaited, listed, noted


def finish(chat, prompt="explain the plum"):
    """A whole turn, with no command of ours to see it."""
    chat.say(prompt)
    chat.shows(f"ECHO: {prompt}")


def test_a_turn_that_ends_just_after_the_user_left_is_unseen_and_just_before_is_seen(world, desk):
    chat = world.start()
    for number in range(3):  # whole seconds could not tell these apart
        desk.go(chat)
        chat.say(f"think {number} HOLD")
        noted(world, chat, lambda: world.tmux("select-window", "-t", desk.shell.id))
        world.model.release()
        awaited(world, "proj", "done")

        desk.go(chat)
        finish(chat, f"watch {number}")
        noted(world, chat, lambda: world.tmux("select-window", "-t", desk.shell.id))
        assert listed(world) == {}


def test_a_pane_behind_a_zoomed_one_is_not_seen_until_the_zoom_ends_or_moves(world, desk):
    chat = world.start()
    noted(world, chat, lambda: world.tmux("join-pane", "-d", "-s", chat.id, "-t", desk.shell.id))
    zoom = ("resize-pane", "-Z", "-t", desk.shell.id)
    noted(world, chat, lambda: world.tmux(*zoom))
    finish(chat)
    other = world.open()
    desk.go(other)
    desk.go(desk.shell)
    assert listed(world) == {"proj": "done"}
    noted(world, chat, lambda: world.tmux(*zoom))
    noted(world, chat, lambda: world.tmux(*zoom))
    assert listed(world) == {}

    finish(chat, "and the pear")
    assert listed(world) == {"proj": "done"}
    for pane in (chat, desk.shell):
        noted(world, chat, lambda pane=pane: world.tmux("select-pane", "-Z", "-t", pane.id))
    assert listed(world) == {}


@pytest.mark.parametrize("way", ["detach", "hang up", "switch", "new window", "zoom a split"])
def test_every_way_of_leaving_counts_for_the_turn_that_was_watched_and_no_later(world, desk, way):
    chat = world.start()
    world.open(session="other")
    desk.go(chat)
    finish(chat)
    leave = {
        "detach": lambda: desk.terminal.prefix("d"),
        "hang up": desk.terminal.close,
        "switch": lambda: desk.terminal.prefix(")"),
        "new window": lambda: desk.terminal.prefix("c"),
        "zoom a split": lambda: world.tmux("split-window", "-t", chat.id, ";", "resize-pane", "-Z"),
    }
    noted(world, chat, leave[way])
    eventually(lambda: not world.glance(chat.id, lambda app, state: state.pane.in_sight))
    assert listed(world) == {}
    finish(chat, "and the pear")
    elsewhere = world.open(session="other")
    world.tmux("select-window", "-t", elsewhere.id)
    assert listed(world) == {"proj": "done"}


def test_attaching_for_a_moment_counts_and_selecting_with_no_client_does_not(world):
    world.set_up()
    world.open()
    chat = world.start()
    finish(chat)
    world.tmux("select-window", "-t", chat.id)
    world.forkmux("jump", "proj")
    assert listed(world) == {"proj": "done"}
    noted(world, chat, world.attach)
    noted(world, chat, lambda: world.tmux("detach-client", "-s", "main"))
    assert listed(world) == {}


def test_a_fork_that_was_watched_and_closed_is_seen_and_one_that_was_not_stays(world, desk):
    root = world.start()
    root.ask("hello")
    world.forkmux("inbox", "--seen", "proj")
    watched, unseen = (world.fork("branch", root, "--name", name) for name in ("watched", "unseen"))
    world.tmux("select-window", "-t", desk.shell.id)
    desk.go(watched)
    finish(watched)
    finish(unseen)
    noted(world, watched, lambda: world.tmux("kill-window", "-t", watched.id))
    assert world.focus() == desk.shell.id
    world.forkmux("stop", "unseen")
    eventually(lambda: world.conversation("watched")["status"] == "closed")
    assert listed(world) == {"unseen": "done"}

    world.tmux("detach-client", "-s", "main")
    for name in ("watched", "unseen"):
        world.forkmux("jump", name)
    assert listed(world) == {"unseen": "done"}


def test_with_no_setup_the_inbox_says_so_and_a_pane_in_sight_is_still_seen(world):
    assert listed(world) == {}
    shell = world.open()
    chat = world.start()
    chat.ask("hello")
    assert "forkmux setup" in world.forkmux("inbox").err
    world.attach()
    world.forkmux("jump", "proj", inside=shell)
    world.tmux("select-window", "-t", shell.id)
    assert listed(world) == {}
    world.set_up()
    finish(chat)
    assert world.forkmux("inbox").err == ""


def test_the_state_folder_may_have_any_name(world):
    state = world.root / 'it\'s "$HOME" #(touch ran) #S ~ 漢; {}'
    world.env["XDG_STATE_HOME"], world.state = str(state), state / "forkmux"
    world.set_up()
    noted(world, world.open(), world.attach)
    assert not list(world.root.rglob("ran"))
