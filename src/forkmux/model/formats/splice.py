"""The one stretch in which two texts differ."""

from forkmux.model import NamedTuple


class Splice(NamedTuple):
    start: int
    old: str
    new: str


def splice(before: str, after: str) -> Splice:
    start = _shared(before, after)
    end = _shared(before[start:][::-1], after[start:][::-1])
    return Splice(start, before[start : len(before) - end], after[start : len(after) - end])


def _shared(one: str, other: str) -> int:
    differences = (n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))
