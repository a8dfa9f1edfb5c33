"""From the `child` command to the fork's first request, against Claude Code forking itself."""

import itertools
import shlex
import time
from collections.abc import Iterator
from contextlib import closing

from bench.figures import Figure, ms, side_by_side
from forkmux.agents import registry
from rig import World, eventually
from rig.plugins import Plugins, qwen_plugin

ROUNDS = 41
_NUMBERS = itertools.count()


def measure() -> Iterator[Figure]:
    with closing(World()) as full, closing(World()) as plain, qwen_plugin(full):
        agents = [spec.name for spec in registry.adapted() if spec.tested]
        full.install(*agents)
        Plugins(plain)  # the same kind of installation, with no plugin in it
        parent, plain_parent = _parent(full), _parent(plain)
        session = parent.now()["agent_id"]
        native = ["claude", "--resume", session, "--fork-session"]
        ours, bare, alone = side_by_side(
            _until_request(full, "child", "--from", parent.id),
            _until_request(full, "tmux", "split-window", "-d", "-t", parent.id, *native),
            _until_request(plain, "child", "--from", plain_parent.id),
            rounds=ROUNDS,
        )
    method = (
        f"{ms(ours)} for `child TASK` against {ms(bare)} for `tmux split-window "
        f"{shlex.join(native).replace(session, 'ID')} TASK`; medians of {ROUNDS}"
    )
    yield Figure("child, to the fork's first request", ours / bare, "x", 1.3, method)
    method = (
        f"{ms(ours)} with {len(agents)} agents and the Qwen Code plugin installed, "
        f"against {ms(alone)} with Claude Code alone; medians of {ROUNDS}"
    )
    # Two runs of the same thing differ by about this much.
    yield Figure("child, with every agent installed", ours / alone, "x", 1.02, method)


def _parent(world):
    parent = world.start("claude")
    for number in range(5):
        parent.ask(f"question {number}")
    return parent


def _until_request(world, *argv):
    def rival():
        task, before = f"task {next(_NUMBERS)}", set(world.panes())
        running, start = len(world.processes()), time.time()
        world.run(*argv, task)
        seconds = world.request(task).received - start
        (pane,) = map(world.pane, set(world.panes()) - before)
        pane.shows(f"ECHO: {task}")
        world.tmux("kill-pane", "-t", pane.id)
        eventually(lambda: len(world.processes()) <= running)
        return seconds

    return rival
