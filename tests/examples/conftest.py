import pytest

from rig.plugins import qwen_plugin


@pytest.fixture
def plugins(world):
    with qwen_plugin(world) as installed:
        yield installed
