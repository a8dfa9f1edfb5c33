import pytest

from rig.turns import Talk


@pytest.fixture
def talk(world):
    return Talk(world)
