"""Where the next child goes."""

import json
import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import Any

from forkmux.model import NamedTuple

# An agent cannot draw its input box in less.
LEAST_WIDTH = 20
LEAST_HEIGHT = 8
_MOST_CELLS = 100_000  # across or down, which is ten times what tmux allows
_CELL_ASPECT = 2  # a cell is about twice as tall as it is wide


class Split(StrEnum):
    SIDE_BY_SIDE = "side by side"
    STACKED = "stacked"


class Cell(NamedTuple):
    pane: str
    width: int
    height: int
    left: int
    top: int


def cells(layout: str) -> list[Cell]:
    """Read tmux's `window_layout`, which has the true sizes even while a pane is zoomed.

    It is JSON from tmux 3.8 on. A form that is not known gives no cells.
    """
    try:
        found = list(_leaves(json.loads(layout)["L"])) if layout[:1] == "{" else _listed(layout)
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError):
        return []
    return found if all(map(_is_possible, found)) else []


def _is_possible(cell: Cell) -> bool:
    has_area = min(cell.width, cell.height) > 0
    return has_area and max(map(abs, cell[1:])) <= _MOST_CELLS


def _listed(layout: str) -> list[Cell]:
    found = re.findall(r"(?<!\d)(\d+)x(\d+),(-?\d+),(-?\d+),(\d+)", layout)
    # tmux 3.7 lists a floating pane twice.
    return [Cell(f"%{pane}", *map(int, geometry)) for *geometry, pane in dict.fromkeys(found)]


def _leaves(node: Any) -> Iterator[Cell]:
    if node["t"] == "p":
        yield Cell(str(node["I"]), int(node["w"]), int(node["h"]), int(node["x"]), int(node["y"]))
    else:
        for inner in node["c"]:
            yield from _leaves(inner)


def choose_split(relatives: Sequence[Cell], wanted: Split | None) -> tuple[str, Split] | None:
    """The largest of a parent's and its children's panes that has room, and how to halve it."""
    for cell in sorted(relatives, key=lambda cell: -cell.width * cell.height):
        natural = _natural_split(cell, relatives)
        for split in [wanted] if wanted else sorted(Split, key=lambda way: way is not natural):
            if _has_room(cell, split):
                return cell.pane, split
    return None


def _natural_split(cell: Cell, relatives: Sequence[Cell]) -> Split:
    # Judged against the whole family first, so that halves become quadrants on any screen.
    width = max(c.left + c.width for c in relatives) - min(c.left for c in relatives)
    height = max(c.top + c.height for c in relatives) - min(c.top for c in relatives)
    stretch = (cell.width / width) / (cell.height / height)
    if 2 / 3 < stretch < 3 / 2:
        stretch = cell.width / (cell.height * _CELL_ASPECT)
    return Split.SIDE_BY_SIDE if stretch >= 1 else Split.STACKED


def _has_room(cell: Cell, split: Split) -> bool:
    if split is Split.SIDE_BY_SIDE:
        return cell.width > 2 * LEAST_WIDTH
    return cell.height > 2 * LEAST_HEIGHT
