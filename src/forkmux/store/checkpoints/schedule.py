"""Starting the work on checkpoints that no turn should wait for."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress

from forkmux.store.checkpoints.store import Store
from forkmux.system import paths, programs
from forkmux.system.git import Git

_HELPER = "forkmux.runtime.upkeep"
_MOST_UNPACKED = 100  # checkpoints and megabytes
_DAY = 86400


def start_if_due(stores: Iterable[Store]) -> None:
    """Once a day, and sooner for a store that has grown."""
    stamp = paths.state_dir("checkpoints") / "upkeep"
    if not stamp.exists():
        stamp.touch()
    grown = [store for store in stores if store.unpacked() >= _MOST_UNPACKED]
    if stamp.stat().st_mtime < time.time() - _DAY:
        stamp.touch()
        programs.detach(programs.own(_HELPER, "pack"))
    elif grown:
        programs.detach(programs.own(_HELPER, "pack", *(store.folder.name for store in grown)))
    for store in grown:
        with suppress(FileNotFoundError):
            store.set_unpacked(0)


def start_catching_up(git: Git) -> None:
    """Finish a checkpoint that has run out of time, so that the next one has less to do."""
    programs.detach(programs.own(_HELPER, "catch-up", os.fspath(git.top)))


def is_catching_up(store: Store) -> bool:
    with store.lock("catch-up", wait=False, shared=True) as is_free:
        return not is_free
