import os

import pytest


@pytest.fixture
def snapshot(world):
    """Everything in the home folder but forkmux's own state: bytes, modes, links and folders."""

    def take():
        found = {}
        for folder, folders, names in os.walk(world.home):
            folders[:] = [name for name in folders if name not in (".local", ".git")]
            for path in (os.path.join(folder, name) for name in folders + names):
                key = os.path.relpath(path, world.home)
                if os.path.islink(path) or os.path.isdir(path):
                    found[key] = os.path.islink(path) and os.readlink(path)
                else:
                    with open(path, "rb") as file:
                        found[key] = file.read(), os.stat(path).st_mode
        return found

    return take
