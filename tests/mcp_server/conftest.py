import pytest

from rig.mcp_client import Client


@pytest.fixture
def client(world):
    """That of a practice agent in edit mode, which is one turn long."""
    world.set_up()
    return Client(world).under_practice()
