"""Starting four entrants against starting one, with the practice agent."""

import time
from collections.abc import Iterator

from bench.figures import Figure, ms, side_by_side
from rig import World, eventually
from rig.repositories import make_dirty

ROUNDS = 11


def measure() -> Iterator[Figure]:
    world = World()
    try:
        yield _start(world)
    finally:
        world.close()


def _start(world):
    make_dirty(world)
    parent = world.start()
    parent.ask("hello")

    def racing(entrants):
        def rival():
            running, start = len(world.processes()), time.perf_counter()
            to = ",".join(["practice"] * entrants)
            raced = world.forkmux("race", parent.id, "--to", to, "--prompt", "task", "--json")
            seconds = time.perf_counter() - start
            assert len(raced.json) == entrants, raced
            world.forkmux("rm", parent.id, "--yes", "--purge")
            eventually(lambda: len(world.processes()) <= running)
            return seconds

        return rival

    four, one = side_by_side(racing(4), racing(1), rounds=ROUNDS)
    method = (
        f"{ms(four)} against {ms(one)}, from `forkmux race` until it returns with every entrant "
        f"at work; medians of {ROUNDS}"
    )
    return Figure("race, four entrants against one", four / one, "x", 2.5, method)
