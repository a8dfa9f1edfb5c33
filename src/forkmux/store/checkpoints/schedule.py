"""Starting the work on checkpoints that no turn should wait for."""

import os
import time
from contextlib import suppress

from forkmux.store.checkpoints.store import MEGABYTE, Store
from forkmux.store.config import Config
from forkmux.system import paths, programs
from forkmux.system.git import Git

_HELPER = "forkmux.runtime.upkeep"
_DAY = 86400
_MOST_PACKS = 200  # git opens each one
_LEAST_WORTH_PACKING = 4 * MEGABYTE


def start_if_due(config: Config, store: Store | None = None) -> None:
    """Every store is packed once a day, and this one as soon as it has grown."""
    stamp = paths.state_dir("checkpoints") / "upkeep"
    if not stamp.exists():
        stamp.touch()
    if stamp.stat().st_mtime < time.time() - _DAY:
        stamp.touch()
        programs.detach(programs.own(_HELPER, "pack"))
    elif store and _has_grown(store, config) and not is_at_work(store, "upkeep"):
        programs.detach(programs.own(_HELPER, "pack", store.folder.name))


def start_catching_up(git: Git) -> None:
    """Finish a checkpoint that has run out of time, so that the next one has less to do."""
    programs.detach(programs.own(_HELPER, "catch-up", os.fspath(git.top)))


def is_at_work(store: Store, job: str) -> bool:
    with store.lock(job, wait=False, shared=True) as is_free:
        return not is_free


def _has_grown(store: Store, config: Config) -> bool:
    """Packing writes it all again, so a large store waits for more."""
    with suppress(FileNotFoundError):  # it is being packed
        sizes = {path: path.stat().st_blocks * 512 for path in store.objects.glob("*/*")}
        total, packed = sum(sizes.values()), store.packed_size()
        is_too_large = total > config.checkpoint_megabytes * MEGABYTE
        worth = _LEAST_WORTH_PACKING + (0 if is_too_large else packed / 4)
        return total - packed > worth or sum(path.suffix == ".pack" for path in sizes) > _MOST_PACKS
    return False
