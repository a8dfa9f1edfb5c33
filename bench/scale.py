"""Listing many conversations and many panes."""

import os
import sys
from contextlib import closing
from unittest import mock

from bench.figures import Figure, ms, side_by_side, timed
from forkmux.core.app import App
from forkmux.core.call import Call
from forkmux.model.conversation import Conversation, Kind
from forkmux.store import database
from rig import World, eventually


def _fill(world, count):
    """One topic, in which each conversation has up to four forks."""
    with mock.patch.dict(os.environ, world.env, clear=True):
        app = App(Call.current())
        with database.transaction(app.database):
            for n in range(count):
                place = {"parent": f"id{(n - 1) // 4}", "kind": Kind.BRANCH} if n else {}
                facts = (f"id{n}", f"quest-{n}", "practice", f"agent{n}", str(world.project), n)
                app.conversations.add(Conversation(*facts, **place, question="why is that so?"))
        app.database.close()


def _peak_megabytes(world, *arguments):
    probe = (
        "import os, sys; print(os.wait4(os.spawnvp(os.P_NOWAIT, 'forkmux', sys.argv[1:]), 0)[2][2])"
    )
    return int(world.run(sys.executable, "-c", probe, "forkmux", *arguments).out.split()[-1]) / 1000


def _conversations():
    with closing(World()) as usual, closing(World()) as large:
        _fill(usual, 1000)
        _fill(large, 10_000)
        python, small, big = side_by_side(
            timed(lambda: usual.run(sys.executable, "-c", "pass")),
            timed(lambda: usual.forkmux("tree", "quest-0")),
            timed(lambda: large.forkmux("tree", "quest-0")),
        )
        yield Figure(
            *("tree of 1,000 conversations", small / python, "x", 12),
            f"{ms(small)} against {ms(python)} for `python -c pass`; medians of 15",
        )
        yield Figure("tree of 10,000 against 1,000", big / small, "x", 10, f"{ms(big)}")
        low, high = (_peak_megabytes(world, "tree", "quest-0") for world in (usual, large))
        yield Figure(
            "its memory", high / low, "x", 10, f"{high:.0f} MB against {low:.0f} MB at peak"
        )


def _panes():
    with closing(World()) as world:
        times = []
        for count in (20, 200):
            while len(world.panes()) < count:
                world.start()
            eventually(lambda count=count: len(world.conversations()) == count)
            python, ls = side_by_side(
                timed(lambda: world.run(sys.executable, "-c", "pass")),
                timed(lambda: world.forkmux("ls")),
            )
            times.append((ls / python, ls))
        (few, few_seconds), (many, many_seconds) = times
        yield Figure(
            *("ls with 200 live agents against 20", many / few, "x", 10),
            f"{ms(many_seconds)} against {ms(few_seconds)}, each relative to `python -c pass` "
            "beside it; the practice agent, a pane each",
        )


def measure():
    yield from _conversations()
    yield from _panes()
