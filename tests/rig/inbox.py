"""Reading the inbox, and moving about in tmux, as a user would."""

import time

from rig.waiting import eventually


def listed(world):
    """The reason of each conversation in the inbox, by name, most urgent first."""
    rows = world.forkmux("inbox", "--json").json
    return {row["name"]: row["attention"]["reason"] for row in rows}


def awaited(world, name, reason):
    """Wait until it is in the inbox for that reason, and return its `attention`."""

    def found():
        rows = world.forkmux("inbox", "--json").json
        mine = (row["attention"] for row in rows if row["name"] == name)
        return next((attention for attention in mine if attention["reason"] == reason), None)

    return eventually(found, lambda: f"{listed(world)}\n{world.describe()}")


def noted(world, pane, move):
    """Make a move that shows or hides a pane. Our hook notes that in the background."""
    stamp = world.state / "seen" / str(pane.pid)
    before = stamp.stat().st_mtime if stamp.exists() else 0
    # A file's time moves in ticks of up to 10 ms, which no user is quick enough to notice.
    start = time.time()
    eventually(lambda: time.time() > start + 0.02)
    move()
    eventually(lambda: stamp.exists() and stamp.stat().st_mtime > max(before, start))
