"""What each kind of row is called on the dashboard."""

from forkmux.workflows.browse.monitor import Monitor
from forkmux.workflows.browse.overview import Overview


def test_a_fork_with_no_parent_is_labelled_as_a_fork(world, app):
    shell = world.open()
    fresh = ("--no-fork", "--agent", "practice", "--free")
    world.forkmux("child", *fresh, "--name", "alone", "--place", "session")
    world.forkmux("child", *fresh, "--name", "beside", inside=shell)
    entries = Overview(app).everything(Monitor(app).poll())
    rows = {entry.name: (entry.depth, entry.state, bool(entry.workspace)) for entry in entries}
    assert rows == {
        "main": (0, "running", True),
        "beside": (1, "child", False),
        "alone": (0, "child", False),
    }
