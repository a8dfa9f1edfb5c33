"""What each real agent's own tools find in a worktree that was made ready."""

import sys
from pathlib import Path

from rig.repositories import trusted


def test_its_commands_use_the_worktrees_python_though_a_login_shell_resets_path(world, agent):
    trusted(world, f'setup = "{sys.executable} -m venv --without-pip .venv"')
    task = "RUN: echo $FORKMUX_PORT $(command -v python) >seen"
    flags = "--to", agent, "--mode", "bypass", "--prompt", task, "--wait", "--json"
    row = world.forkmux("new", *flags).json
    expected = f"{row['worktree']['port']} {row['cwd']}/.venv/bin/python\n"
    assert Path(row["cwd"], "seen").read_text() == expected
