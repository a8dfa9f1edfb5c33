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
    yield _against_bare_tmux()
    yield _with_every_agent()


def _against_bare_tmux():
    with closing(World()) as world:
        parent = _parent(world)
        session = parent.now()["agent_id"]
        native = ["claude", "--resume", session, "--fork-session"]
        ours, bare = side_by_side(
            _until_request(world, "child", "--from", parent.id),
            _until_request(world, "tmux", "split-window", "-d", "-t", parent.id, *native),
            rounds=ROUNDS,
        )
    method = (
        f"{ms(ours)} for `child TASK` against {ms(bare)} for `tmux split-window "
        f"{shlex.join(native).replace(session, 'ID')} TASK`; medians of {ROUNDS}"
    )
    return Figure("child, to the fork's first request", ours / bare, "x", 1.15, method)


def _with_every_agent():
    with closing(World()) as full, closing(World()) as plain, qwen_plugin(full):
        agents = [spec.name for spec in registry.adapted() if spec.tested]
        full.install(*agents)
        Plugins(plain)  # the same kind of installation, with no plugin in it
        rivals = [_until_request(w, "child", "--from", _parent(w).id) for w in (full, plain)]
        with_all, alone = side_by_side(*rivals, rounds=ROUNDS)
    method = (
        f"{ms(with_all)} with {len(agents)} agents and the Qwen Code plugin installed, "
        f"against {ms(alone)} with Claude Code alone; medians of {ROUNDS}"
    )
    # No slower, but for what two runs of the same thing differ by.
    return Figure("child, with every agent installed", with_all / alone, "x", 1.03, method)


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
