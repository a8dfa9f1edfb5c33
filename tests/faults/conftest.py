from pathlib import Path

import pytest


@pytest.fixture
def dirty_fork(world, root):
    """A worktree fork named `side`. Both it and its parent have uncommitted work."""
    fork = world.fork("fork", root, "--name", "side")
    fork.folder = Path(fork.row["cwd"])
    (fork.folder / "theirs.txt").write_text("from the fork\n")
    (world.project / "README.md").write_text("the parent moved on\n")
    return fork
