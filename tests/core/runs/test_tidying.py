import pytest

from rig import eventually


def is_open(world, pane):
    """After the stops that tidying began have ended."""
    return pane.exists() and pane.ask("are you there?") is not None


def test_by_default_a_side_quest_stays_for_a_while(world, root):
    world.attach()
    first = world.fork("branch", root)
    for _ in range(2):
        world.fork("branch", root)
    world.forkmux("jump", root.id, inside=root)
    assert is_open(world, first)


def test_a_forgotten_side_quest_closes_when_the_user_is_moved_and_is_one_jump_away(world, root):
    world.attach()
    old = world.fork("branch", root, "--ask", "old").becomes("idle")
    child = world.fork("child", root, "--place", "window", "--free")
    here = world.fork("branch", root)
    world.configure("tidy_after_minutes = 0")
    world.forkmux("ls")
    assert old.exists()
    world.forkmux("jump", root.id, inside=here)
    old.closes()
    assert all(is_open(world, pane) for pane in (here, child, root))
    world.forkmux("jump", "old", inside=root)
    world.chat("old").shows("ECHO: old")


def test_all_closes_the_parents_window_too_and_off_closes_nothing(world, root):
    world.attach()
    world.configure('tidy = "off"\ntidy_after_minutes = 0')
    first, second = (world.fork("branch", root, "--name", name) for name in ("first", "second"))
    world.forkmux("jump", "first", inside=second)
    assert all(is_open(world, pane) for pane in (root, first, second))
    world.configure('tidy = "all"')
    world.forkmux("jump", "second", inside=first)
    root.closes()
    first.closes()
    assert is_open(world, second)
    second.enter("/quit")
    second.closes()
    world.chat("proj").shows("remember the plum")
    assert world.focus() == world.conversation("proj")["pane"]


def busy(world, quest):
    quest.say("think HOLD")


def waiting(world, quest):
    quest.say("RUN: true")
    quest.becomes("waiting")


def drafted(world, quest):
    quest.paste("half a thought")
    quest.shows("half a thought")


def with_a_job(world, quest):
    quest.enter("RUN: nohup sleep 600 >/dev/null 2>&1 &")
    quest.answer("Enter")
    quest.shows("DONE")


def with_a_tied_child(world, quest):
    world.fork("child", quest, "--cmd", "sleep 600", "--place", "session")


def with_a_shell_beside(world, quest):
    world.tmux("split-window", "-d", "-t", quest.id)


def unknown(world, quest):
    (world.home / f".practice/live/{quest.program.pid}.json").unlink()


@pytest.mark.parametrize(
    "make", [busy, waiting, drafted, with_a_job, with_a_tied_child, with_a_shell_beside, unknown]
)
def test_tidying_never_closes_what_would_lose_something(world, make):
    root = world.start("practice", "--mode", "ask")
    world.attach()
    kept, idle = (world.fork("branch", root) for _ in range(2))
    make(world, kept)
    world.configure('tidy = "all"')
    world.forkmux("jump", root.id, inside=idle)
    idle.closes()
    eventually(lambda: not world.commands("epilogue"))
    assert world.conversation(kept.name)["pane"] == kept.id


def test_the_users_shell_keeps_the_agent_that_was_started_in_it(world):
    shell = world.open()
    shell.type("python -m forkmux.agents.practice.program\r")
    root = world.chat(eventually(lambda: world.conversation(shell.id))).ready()
    world.attach()
    world.configure('tidy = "all"')
    world.fork("branch", root)
    assert is_open(world, root)
