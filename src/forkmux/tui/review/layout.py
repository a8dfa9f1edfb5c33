"""Where each item of a document is on the screen."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

from forkmux.model import NamedTuple
from forkmux.model.review.comments import Placed
from forkmux.tui.review.document import Document
from forkmux.tui.review.drawing import Drawer
from forkmux.tui.review.items import Item


class Layout(NamedTuple):
    items: Sequence[Item]
    starts: Sequence[int]  # the first row of each item, and last the number of rows


def of(document: Document, comments: Sequence[Placed], split: bool, width: int) -> Layout:
    """It is slow for a long file, and remembered, so that a thread can work it out beforehand."""
    return _worked_out(document, document.is_expanded, tuple(comments), split, width)


@lru_cache(maxsize=8)
def _worked_out(
    document: Document, is_expanded: bool, comments: tuple[Placed, ...], split: bool, width: int
) -> Layout:
    items = document.items(comments, split)
    if width <= 0:  # the panel has no size yet
        return Layout(items, [0] * (len(items) + 1))
    heights = map(Drawer(document, width, split, None).height, items)
    return Layout(items, [0, *accumulate(heights)])
