"""The review screen on a large change: its first frame, and how soon it answers a key."""

import itertools
import statistics
import sys
import time
from contextlib import closing
from pathlib import Path

from bench.figures import Figure, ms, side_by_side, timed
from bench.screens import EMPTY_APP, Screen
from rig import World
from rig.repositories import commit, write

FRAME = 1 / 60  # seconds
CHANGED = 50_000  # lines, of which half are added and half removed
# The share of the change that each of the 500 files has.
SHAPES = {
    "spread evenly": [1 / 500] * 500,
    "nine tenths in one file": [0.1 / 499] * 5 + [0.9] + [0.1 / 499] * 494,
}


def measure():
    for shape, shares in SHAPES.items():
        with closing(World()) as world:
            lines = _make_fork(world, shares)
            about = f"{len(shares)} files and {lines:,} changed lines, {shape}"
            yield first_frame(world, shape, about)
            yield keys(world, shape, about)


def _make_fork(world, shares):
    def files(verb):
        return {
            f"src/part{number // 25:02}/module{number:03}.py": "".join(
                f"def step_{n}(items, limit={n}):\n"
                f'    """Take the first {n} of them."""\n'
                f"    total_{number}_{n} = {verb}(item.size for item in items[:limit])\n"
                f"    return total_{number}_{n} > 0\n\n\n" + "# Unchanged.\n" * (n % 5 == 4) * 3
                for n in range(round(share * CHANGED / 2))
            )
            for number, share in enumerate(shares)
        }

    write(world.project, files("sum"))
    commit(world, world.project)
    root = world.start()
    root.ask("remember the plum")
    fork = world.fork("fork", root, "--name", "large", "--prompt", "take the largest")
    write(Path(fork.row["cwd"]), files("max"))
    changed = world.forkmux("diff", "large", "--stat", "--json").json
    return changed["added"] + changed["deleted"]


def first_frame(world, shape, about):
    def start(text, *argv):
        def rival():
            began = time.perf_counter()
            with closing(Screen(world, *argv, rows=50)) as screen:
                screen.await_text(text)
                return time.perf_counter() - began

        return rival

    empty = start("first frame", sys.executable, "-c", EMPTY_APP)
    theirs, ours = side_by_side(empty, start("total_0_1", "forkmux", "review", "large"))
    method = (
        f"{ms(ours)} until the first file's diff shows, of {about}, "
        f"against {ms(theirs)} for a Textual app with one label"
    )
    return Figure(f"Review's first frame, {shape}", ours / theirs, "x", 2, method)


def keys(world, shape, about):
    """Each key has something to draw that was not there before. The sixth file is the large one."""
    lags = {}
    with closing(Screen(world, "forkmux", "review", "large", rows=50)) as screen:

        def press(kind, key, text):
            screen.watch(0.25)
            lags.setdefault(kind, []).append(
                timed(lambda: (screen.press(key), screen.await_text(text)))()
            )

        screen.await_text("total_0_1")
        screen.press("\r")
        screen.watch(1.5)
        for number in itertools.chain(range(1, 21), range(19, 4, -1)):
            press(
                "another file",
                "J" if len(lags.get("another file", [])) < 20 else "K",
                f"total_{number}_0",
            )
        for _ in range(20):
            press("next line", "j", "▶")
        for _ in range(20):
            press("next hunk", "]", "▶")
    # Not the slowest, which is whichever the scheduler held up.
    slow = {
        kind: statistics.quantiles(times, n=10, method="inclusive")[-1]
        for kind, times in lags.items()
    }
    each = ", ".join(f"{ms(seconds)} for {kind}" for kind, seconds in slow.items())
    slowest = max(max(times) for times in lags.values())
    method = f"the 90th percentile is {each}, and the slowest key took {ms(slowest)}; {about}"
    return Figure(f"Review answers a key, {shape}", max(slow.values()) / FRAME, "frames", 2, method)
