"""Ending the conversation that the user is looking at."""

from rig import eventually


def test_the_user_of_a_stopped_fork_lands_on_its_parent(world, project, root):
    side = world.fork("fork", root, "--name", "side")
    world.attach("side")
    eventually(lambda: world.focus() == side.id)
    world.forkmux("stop", "side")
    assert world.focus() == root.id


def test_with_no_parent_the_user_stays_in_tmux(world, project, root):
    side = world.chat(world.forkmux("new", "side", "--agent", "practice", "--json").json)
    world.attach("side")
    eventually(lambda: world.focus() == side.id)
    world.forkmux("stop", "side")
    assert world.focus() == root.id


def test_the_key_that_deletes_does_not_warn_of_its_own_programs(world, project, root):
    world.set_up()
    world.fork("fork", root, "--name", "side")
    client = world.attach("side", size=(120, 40))
    client.prefix("X")
    client.shows("y deletes")
    assert "and stay" not in client.screen()
