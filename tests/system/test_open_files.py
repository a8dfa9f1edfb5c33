"""Codex's conversation and OpenCode's plugin are found by a file that the process holds open."""

import sys

from forkmux.system import processes

OPENS_AND_CLOSES = """
import os
held = open("README.md")
print("up", flush=True)
while True:
    os.close(os.open(os.devnull, os.O_RDONLY))
"""


def test_a_held_file_is_listed_while_the_process_opens_and_closes_others(world):
    pane = world.open(sys.executable, "-c", OPENS_AND_CLOSES)
    pane.shows("up")
    process, held = processes.find(pane.pid), str(world.project / "README.md")
    assert sum(held not in process.open_files() for _ in range(3000)) == 0
