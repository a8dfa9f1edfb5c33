"""How quickly a child follows its parent, and what its supervisor costs meanwhile."""

import os
import select
import statistics
import subprocess
import time
from contextlib import closing

import psutil

from bench.figures import Figure, ms
from rig import World, eventually
from rig.waiting import living

ROUNDS = 25
IDLE_SECONDS = 5


def _tied_child(world):
    parent = subprocess.Popen(["sleep", "600"])
    row = world.forkmux("child", "--cmd", "exec sleep 600", "--main-pid", parent.pid, "--json").json
    return parent, psutil.Process(world.pane(row["pane"]).pid)


def _seconds_to_follow(world):
    parent, supervisor = _tied_child(world)
    child = os.pidfd_open(supervisor.children()[0].pid)
    start = time.perf_counter()
    parent.kill()
    select.select([child], [], [])
    seconds = time.perf_counter() - start
    os.close(child)
    parent.wait()
    eventually(lambda: not living([supervisor]))
    return seconds


def _wakeups(process):
    return sum(process.num_ctx_switches())


def measure():
    with closing(World()) as world:
        world.open()
        times = [_seconds_to_follow(world) for _ in range(ROUNDS)]
        yield Figure(
            *("parent's death to the child's", statistics.median(times) * 1000, "ms", 25),
            f"SIGKILL of the parent to a pidfd event on a `sleep` child; median of {ROUNDS}, "
            f"slowest {ms(max(times))}",
        )

        parent, supervisor = _tied_child(world)
        before = _wakeups(supervisor)
        time.sleep(IDLE_SECONDS)
        woken = _wakeups(supervisor) - before
        memory = supervisor.memory_info().rss / 1e6
        parent.kill()
        parent.wait()
        yield Figure("supervisor's memory", memory, "MB", 15, "resident, while tied")
        yield Figure(
            "idle supervisor", woken, "wake-ups", 0, f"context switches in {IDLE_SECONDS} s"
        )

        world.install("claude")
        world.set_up()
        child = world.fork("child", _primed(world))
        supervisor, calls = psutil.Process(child.pid), 5

        def during_turns():
            before = _wakeups(supervisor)
            for _ in range(calls):
                child.ask("RUN: pwd")
            return _wakeups(supervisor) - before

        yield Figure(
            *("supervisor with checkpoints", during_turns() / calls, "wake-ups", None),
            "for each turn. It collects the process that finishes a checkpoint",
        )
        world.configure("checkpoints = false")
        yield Figure(
            *("supervisor during tool calls", during_turns(), "wake-ups", 0),
            f"context switches over {calls} tool calls of a Claude Code child, with no checkpoints",
        )


def _primed(world):
    root = world.start("claude")
    root.ask("hello")
    return root
