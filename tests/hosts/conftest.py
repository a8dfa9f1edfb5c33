from pathlib import Path

import pytest

from rig.hosts import Host
from rig.repositories import make_dirty


@pytest.fixture
def hosts(world):
    """Makes hosts that have yet to be added. A busy test machine must not pass for a dead host."""
    made = []
    world.configure("host_timeout = 60\n")

    def make(*arguments, **options):
        made.append(Host(world, *arguments, **options))
        return made[-1]

    yield make
    for host in made:
        host.close()


@pytest.fixture
def big(hosts):
    return hosts().add()


@pytest.fixture
def far(world, root, big):
    """The JSON of `far`, an idle fork of `root` on `big`."""
    return world.forkmux("fork", root.id, "--host", "big", "--name", "far", "--json").json


@pytest.fixture
def there(world, root, big):
    """The worktree of `far`, a fork of a project with every kind of uncommitted change."""
    make_dirty(world)
    options = "--host", "big", "--name", "far", "--mode", "bypass", "--json"
    return Path(world.forkmux("fork", root.id, *options).json["cwd"])


@pytest.fixture
def does(world):
    """Have a fork's agent run a command, and wait for the end of that turn."""

    def run(ref, command):
        world.forkmux("send", ref, f"RUN: {command}")
        world.forkmux("wait", ref)

    return run
