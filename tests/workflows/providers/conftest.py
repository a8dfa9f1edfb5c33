from contextlib import closing

import pytest

from forkmux.testing.scripted import ScriptedModel


@pytest.fixture
def vendor():
    """Another vendor's endpoint."""
    with closing(ScriptedModel()) as model:
        yield model
