"""Keeping what a pane shows, with its scrollback, as a text file."""

import time
from pathlib import Path

from forkmux.model import names
from forkmux.model.errors import NotFound
from forkmux.model.text import printable
from forkmux.system import files, paths
from forkmux.system.tmux import Pane


def save(pane: Pane, name: str) -> Path:
    lines = printable(pane.capture(history=True)).rstrip().split("\n")
    if not pane.fresh():
        raise NotFound(f"The pane of {name} has closed.", "Start it again.")
    folder = paths.state_dir("snapshots")
    stem = f"{names.name_from(name, 'pane')}-{time.strftime('%Y%m%d-%H%M%S')}"
    path = folder / f"{names.unique(stem, {other.stem for other in folder.iterdir()})}.txt"
    files.write(path, "".join(f"{line.rstrip()}\n" for line in lines))
    return path
