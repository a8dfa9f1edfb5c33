import re

import pytest

from rig import eventually, releases


@pytest.fixture(scope="session", params=releases.RELEASES)
def released_package(request, tmp_path_factory):
    return releases.unpack(request.param, tmp_path_factory.mktemp("release"))


@pytest.fixture
def installation(world, released_package):
    """`forkmux` is the release, until `installation.upgrade()`."""
    return releases.Installation(world, released_package)


@pytest.fixture
def old_root(world, installation):
    """A conversation one turn long. The rig's `ask` would open the database with today's code."""
    chat = world.start()
    chat.say("remember the plum")
    chat.shows(re.compile("ECHO: remember the plum"))
    eventually(lambda: chat.now()["status"] == "idle", world.describe)
    return chat
