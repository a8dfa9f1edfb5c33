from pathlib import Path

import pytest

from rig.repositories import make_dirty


@pytest.fixture
def parent(world):
    make_dirty(world)
    chat = world.start()
    chat.ask("remember the walrus")
    return chat


@pytest.fixture
def race(world, parent):
    """Runs a race named r to its end, and returns each entrant's folder."""

    def run(*flags, to="practice:a,practice:b", prompt="RUN: basename $PWD > answer"):
        arguments = parent.id, "--name", "r", "--to", to, "--prompt", prompt, "--json", *flags
        rows = world.forkmux("race", *arguments).json
        world.forkmux("wait", *(row["name"] for row in rows))
        return [Path(row["cwd"]) for row in rows]

    return run
