import pytest

from forkmux.system import programs
from rig.waiting import eventually

LOOKOUT = programs.own("forkmux.runtime.lookout")


@pytest.fixture
def told(world):
    """A function that gives the announcements so far."""
    world.configure("""notify_command = 'echo "$FORKMUX_NAME $FORKMUX_EVENT" >> ~/told'\n""")
    (log := world.home / "told").touch()
    return lambda: log.read_text().splitlines()


def lookouts(world):
    return world.commands(LOOKOUT[-1])


def parent_on_screen(world, *arguments):
    parent = world.start("practice", *arguments)
    parent.ask("hello")
    return parent, world.attach()


def away(world, parent, name, *arguments):
    """A fork in a session of its own."""
    return world.fork("child", parent, "--place", "session", "--name", name, *arguments)


def test_a_fork_that_finishes_out_of_sight_is_announced_once_and_nothing_stays(world, told):
    parent, terminal = parent_on_screen(world)
    away(world, parent, "slow#(touch ran)", "--prompt", "think HOLD").becomes("busy")
    assert world.forkmux("status").out == "1 busy, 1 idle\n"
    assert told() == []
    world.model.release()
    terminal.shows("forkmux: slow#(touch ran) has finished")
    world.forkmux("status")

    world.forkmux("send", "slow#(touch ran)", "a turn too short to be seen")
    eventually(lambda: len(told()) == 2 and not lookouts(world), told)
    world.forkmux("status")
    world.run(*LOOKOUT)
    assert told() == ["slow#(touch ran) finished"] * 2


def test_a_child_behind_a_zoomed_pane_is_out_of_sight(world, told):
    parent, _ = parent_on_screen(world)
    world.tmux("split-window", "-d", "-t", parent.id, ";", "resize-pane", "-Z", "-t", parent.id)
    world.fork("child", parent, "--name", "hidden", "--prompt", "hello")
    eventually(lambda: told() == ["hidden finished"], told)


def test_what_happens_on_screen_is_not_announced(world, told):
    parent, _ = parent_on_screen(world)
    child = world.fork("child", parent, "--prompt", "think HOLD").becomes("busy")
    assert lookouts(world) == []
    world.forkmux("status")
    world.model.release()
    child.becomes("idle")
    world.tmux("new-window", "-t", "=main:")
    world.run(*LOOKOUT)
    away(world, parent, "control", "--prompt", "hello")
    assert eventually(told) == ["control finished"]


def test_a_turn_that_the_user_typed_and_left_is_announced(world, told):
    world.set_up()
    parent, _ = parent_on_screen(world)
    fork = world.fork("branch", parent, "--name", "side", inside=parent)
    assert world.focus() == fork.id
    fork.say("think HOLD")
    world.tmux("select-window", "-t", parent.id)
    eventually(lambda: (world.state / "locks/lookout").exists())  # it has seen the turn by now
    world.model.release()
    assert eventually(told) == ["side finished"]


def test_the_next_key_goes_round_those_that_wait(world, told):
    world.set_up()
    parent, terminal = parent_on_screen(world, "--mode", "ask")
    terminal.prefix("N")
    terminal.shows("No conversation waits")
    one = away(world, parent, "one#[bg=red]", "--prompt", "RUN: true").becomes("waiting")
    assert world.forkmux("status").out == "1 waiting (one__bg=red_), 1 idle, 1 in inbox\n"
    two = away(world, parent, "two", "--prompt", "RUN: true").becomes("waiting")
    assert world.forkmux("status", "--json").json == {
        "waiting": 2,
        "busy": 0,
        "idle": 1,
        "unknown": 0,
        "waiting_names": ["one#[bg=red]", "two"],
        "inbox": 2,
    }
    for expected in (one, two, one):
        terminal.prefix("N")
        eventually(lambda pane=expected.id: world.focus() == pane, terminal.screen)
        world.forkmux("status")
    terminal.shows("Run it?")
    eventually(lambda: len(told()) >= 2)
    assert told() == ["one#[bg=red] waiting", "two waiting"]


def test_with_nobody_attached_the_news_keeps_and_nothing_watches(world):
    parent = world.start()
    parent.ask("hello")
    away(world, parent, "side", "--prompt", "hello")
    world.forkmux("wait", "side")
    world.forkmux("status")
    assert lookouts(world) == []
    terminal = world.attach()
    world.forkmux("status")
    terminal.shows("side has finished")


def test_a_crash_reaches_the_desktop(world):
    world.configure('notify = "desktop"\n')
    for program in ("notify-send", "osascript"):
        world.script(program, 'for last; do :; done; echo "$last" > ~/new; mv ~/new ~/shown')
    parent = world.start()
    parent.ask("hello")
    fork = away(world, parent, "side", "--prompt", "think HOLD").becomes("busy")
    fork.program.kill()
    eventually((world.home / "shown").exists)
    assert (world.home / "shown").read_text() == "side failed\n"


def test_a_turn_that_was_cut_off_is_not_called_finished_after_a_revival(world):
    parent = world.start()
    parent.ask("hello")
    away(world, parent, "side", "--prompt", "think HOLD").becomes("busy")
    world.forkmux("status")
    world.forkmux("stop", "side")
    world.forkmux("jump", "side")
    world.configure('notify_command = "echo $FORKMUX_NAME >> ~/told"\n')
    world.forkmux("status")
    away(world, parent, "control", "--prompt", "hello")
    log = world.home / "told"
    eventually(lambda: log.exists() and "control" in log.read_text())
    assert log.read_text() == "control\n"
