import pytest

from rig.inbox import noted


@pytest.fixture
def desk(world):
    """A user who has run `setup`, and is looking at a shell. `go` selects a pane's window."""

    class Desk:
        world.set_up()
        shell = world.open()
        terminal = world.attach()

        def go(self, pane):
            noted(world, pane, lambda: world.tmux("select-window", "-t", pane.id))

    return Desk()
