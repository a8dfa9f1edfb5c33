"""Seeded random use, with faults mixed in. `make soak` takes 10,000 steps, and `make test` a few.

The steps, the faults and what must hold are in tests/soak.
"""

import os
from contextlib import closing

import pytest

from rig.cutting import Cutter
from rig.forges import GitHub
from rig.hosts import Host
from soak import edits, scene
from soak.episode import Episode

STEPS = int(os.environ.get("SOAK_STEPS", 100))
FIRST_SEED = int(os.environ.get("SOAK_SEED", 0))
EPISODE = min(STEPS, edits.MOST)  # steps in one world


@pytest.fixture
def stage(world, mount):
    """The host, the means to cut the link to it, and the forge. It comes before `app`."""
    scene.shrink_disk(world, mount)
    scene.make_project(world)
    with (
        closing(GitHub(world)) as forge,
        closing(Host(world, scene.HOST)) as host,
        closing(Cutter(host)) as cutter,
    ):
        yield host.add(), cutter, forge


@pytest.mark.timeout(1800)
@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED - (-STEPS // EPISODE)))
def test_random_use_with_faults_loses_nothing(world, stage, app, seed):
    episode = Episode(world, app, *stage, seed)
    try:
        episode.play(EPISODE)
    except BaseException as error:
        again = f"SOAK_SEED={seed} SOAK_STEPS={min(episode.number, EPISODE)}"
        error.add_note(f"Seed {seed} failed in step {episode.number}. This plays it again:")
        error.add_note(f"{again} .venv/bin/pytest tests/faults/test_soak.py")
        raise
    finally:  # `pytest -rP` shows this for a pass too
        print(*episode.log, sep="\n")
        print("Commands:", *(f"{how} {n}," for how, n in sorted(episode.tally.items())))
