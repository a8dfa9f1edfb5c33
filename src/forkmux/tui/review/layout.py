"""Where each item of a document is on the screen."""

from collections.abc import Sequence
from itertools import accumulate
from weakref import WeakKeyDictionary

from forkmux.model import NamedTuple
from forkmux.model.review.comments import Placed
from forkmux.tui.review.document import Document, Pace
from forkmux.tui.review.drawing import Drawer
from forkmux.tui.review.items import Item


class Layout(NamedTuple):
    items: Sequence[Item]
    starts: Sequence[int]  # the first row of each item, and last the number of rows


_last: WeakKeyDictionary[Document, tuple[object, Layout]] = WeakKeyDictionary()


def of(
    document: Document, comments: Sequence[Placed], split: bool, width: int, pace: Pace = iter
) -> Layout:
    """It is slow for a long file, and remembered, so that a thread can work it out beforehand."""
    is_whole = document.is_expanded and bool(document.lines)  # the lines are read later
    inputs = is_whole, tuple(comments), split, width
    if document in _last and (last := _last[document])[0] == inputs:
        return last[1]
    items = document.items(comments, split, pace)
    if width <= 0:  # the panel has no size yet
        return Layout(items, [0] * (len(items) + 1))
    heights = map(Drawer(document, width, split, None).height, pace(items))
    _last[document] = inputs, (layout := Layout(items, [0, *accumulate(heights)]))
    return layout
