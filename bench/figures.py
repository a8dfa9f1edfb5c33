"""What a benchmark yields, and a fair way to time rivals."""

import itertools
import os
import shutil
import statistics
import time
from typing import NamedTuple

_NUMBERS = itertools.count()


class Figure(NamedTuple):
    name: str
    value: float
    unit: str  # "x" for a ratio
    limit: float | None  # the target: at most this
    method: str  # with the raw numbers


def side_by_side(*rivals, rounds=15):
    """Each rival's median, taking turns after a warm-up. A rival returns the seconds it took."""
    times = [[rival() for rival in rivals] for _ in range(rounds + 1)][1:]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def timed(action):
    """A rival for `side_by_side` that times the whole of `action`."""

    def rival():
        start = time.perf_counter()
        action()
        return time.perf_counter() - start

    return rival


def making(make, *, keep=False):
    """A rival that times `make(name)`, which returns a new folder, with nothing left to write."""

    def rival():
        os.sync()
        start = time.perf_counter()
        folder = make(f"fork{next(_NUMBERS)}")
        seconds = time.perf_counter() - start
        if not keep:
            shutil.rmtree(folder)
        return seconds

    return rival


def ms(seconds):
    return f"{seconds * 1000:,.0f} ms" if seconds >= 0.01 else f"{seconds * 1000:.1f} ms"
