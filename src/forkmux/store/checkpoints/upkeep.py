"""Keeping checkpoints within their age and size, and forgetting those of a conversation."""

import os
import signal
import time
from collections.abc import Collection
from pathlib import Path

from forkmux.model import Environ
from forkmux.model.checkpoints import Checkpoint, Moment
from forkmux.store.checkpoints import settings, store as stores, taking
from forkmux.store.checkpoints.store import Store
from forkmux.store.config import Config
from forkmux.system import copying, files
from forkmux.system.git import checkout, objects, status

_LONGEST_CATCHING_UP = 600  # seconds


def run(job: str, *arguments: str) -> None:
    """What `schedule` starts."""
    os.nice(10)
    if job == "catch-up":
        _catch_up(*arguments)
        return
    for store in map(stores.named, arguments) if arguments else stores.everything():
        tidy(store, settings.load(), os.environ)


def tidy(store: Store, config: Config, environ: Environ, forget: Collection[str] = ()) -> None:
    """`forget` has the agents' ids of conversations."""
    with store.lock("upkeep"):
        oldest = time.time() - config.checkpoint_days * 86400
        while store.exists() and (kept := _pack(store, environ, oldest, forget)):
            if size(store) <= config.checkpoint_megabytes * stores.MEGABYTE:
                return
            if len({checkpoint.tree for checkpoint in kept} - {None}) <= 1:
                return
            oldest = kept[max(len(kept) // 4, 1) - 1].time + 1e-5


def size(store: Store) -> int:
    return copying.size_on_disk(str(store.folder))


def _pack(
    store: Store, environ: Environ, oldest: float, forget: Collection[str]
) -> list[Checkpoint]:
    """Leave only the checkpoints that are wanted, and only their objects. Returns those."""
    with store.lock():
        kept = _wanted(store.read(), oldest, forget)
        if not kept and not any(store.pins.glob("*")):
            files.remove(store.folder)
            return []
        store.replace(kept)
        if not store.has_objects():
            return []
        _drop_empty_objects(store)
        packed = _tips(store)
    staging, git = store.folder / "packing", store.git(environ)
    files.remove(staging)
    staging.mkdir()
    objects.pack(git, packed, [], staging)  # the slow part, during which turns go on
    with store.lock():
        latest = _tips(store)
        objects.pack(git, [tip for tip in latest if tip not in packed], list(packed)[:1], staging)
        files.remove(store.indexes)  # they may name objects that are about to go
        store.indexes.mkdir()
        _replace_objects(store, staging)
        store.note_packed_size()
    return kept


def _wanted(listed: list[Checkpoint], oldest: float, forget: Collection[str]) -> list[Checkpoint]:
    """One that a command of ours took goes with the conversation that last worked there."""
    kept, latest = [], dict[str, str]()
    for one in listed:
        if one.conversation:
            latest[one.top] = one.conversation
        if one.time >= oldest and latest.get(one.top) not in forget:
            kept.append(one)
    in_use = {one.top for one in kept if one.conversation}
    in_use |= {one.top for one in kept if one.source in in_use}
    return [one for one in kept if one.top in in_use]


def _tips(store: Store) -> dict[str, None]:
    """What must stay, newest first. The marker of any other HEAD is removed."""
    listed = [checkpoint for checkpoint in store.read() if checkpoint.tree]
    heads = {checkpoint.top: checkpoint.head for checkpoint in listed}.values()
    tips = [checkpoint.tree or "" for checkpoint in reversed(listed)]
    for marker in list(store.heads.iterdir()):
        if marker.name in heads:
            tips += marker.read_text().split()
        else:
            marker.unlink()
    for pin in store.pins.iterdir():
        tips += pin.read_text().split()
    return dict.fromkeys(tips)


def _replace_objects(store: Store, staging: Path) -> None:
    old = set(store.objects.glob("*/*"))
    for path in sorted(staging.iterdir(), key=lambda path: path.suffix == ".idx"):
        old.discard(path.replace(store.objects / "pack" / path.name))
    # git finds a pack by its index, so that goes first, and comes last.
    for path in sorted(old, key=lambda path: path.suffix != ".idx"):
        path.unlink()
    for folder in (*store.objects.glob("??"), staging):
        folder.rmdir()


def _drop_empty_objects(store: Store) -> None:
    """A power cut leaves them, and git would take each for a damaged object."""
    for path in store.objects.glob("*/*"):
        if not path.stat().st_size:
            path.unlink()


def _catch_up(top: str) -> None:
    signal.signal(signal.SIGALRM, lambda number, frame: os.killpg(0, signal.SIGTERM))
    signal.alarm(_LONGEST_CATCHING_UP)
    if not (git := checkout.at(top, os.environ)):
        return
    store = stores.of(git)
    with store.lock("catch-up"):
        about = Checkpoint(stores.now(), Moment.LOOK, top)
        taking.take(store, git, status.of(git), settings.load(), about)
