"""Which line replaced which, and the words in which the two differ."""

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, groupby, zip_longest

from forkmux.model.diff.hunks import Line

Span = tuple[int, int]
Pair = tuple[Line | None, Line | None]

# CJK has no spaces, so each of its characters is a word.
_WORD = re.compile(r"[^\W\u2e80-\U0010ffff]+|\s+|.", re.S)
_MOST_WORDS = 300  # between the first difference and the last. Matching more is slow
_MOST_TRIALS = 200  # pairs of lines in one run, past which they are paired as they come
_LEAST_IN_COMMON = 0.4  # of the longer line. With less it is another line, and nothing is marked


def paired(lines: Sequence[Line]) -> Iterator[Pair]:
    """Each old line beside the new one in its place. An unchanged line is on both sides."""
    for is_unchanged, run in groupby(lines, lambda line: line.sign == " "):
        if is_unchanged:
            yield from ((line, line) for line in run)
        else:
            changed = list(run)
            removed = [line for line in changed if line.sign == "-"]
            yield from _aligned(removed, changed[len(removed) :])


def _aligned(removed: list[Line], added: list[Line]) -> Iterable[Pair]:
    """Each line of the shorter run gets the likest of the longer that keeps them in order."""
    if len(removed) == len(added) or not 0 < len(removed) * len(added) <= _MOST_TRIALS:
        return zip_longest(removed, added)
    shorter, longer = sorted((removed, added), key=len)
    partners: list[Line | None] = [None] * len(longer)
    start = 0
    for done, line in enumerate(shorter):
        words = set(line.text.split())
        places = range(start, len(longer) - len(shorter) + done + 1)
        best = max(places, key=lambda place: len(words.intersection(longer[place].text.split())))
        partners[best], start = line, best + 1
    sides = (partners, longer) if longer is added else (longer, partners)
    return zip(*sides, strict=True)


def differing(old: str, new: str) -> tuple[list[Span], list[Span]]:
    """The parts of each that the other lacks."""
    before, after = _WORD.findall(old), _WORD.findall(new)
    head = _common_start(before, after)
    tail = _common_start(before[head:][::-1], after[head:][::-1])
    middles = before[head : len(before) - tail], after[head : len(after) - tail]
    changes = [(0, len(middles[0]), 0, len(middles[1]))]
    if max(map(len, middles)) <= _MOST_WORDS:
        steps = SequenceMatcher(None, *middles, autojunk=False).get_opcodes()
        changes = [step[1:] for step in steps if step[0] != "equal"]
    removed = _spans(before, [(head + start, head + end) for start, end, _, _ in changes])
    added = _spans(after, [(head + start, head + end) for _, _, start, end in changes])
    in_common = len(old.strip()) - sum(len(old[start:end].strip()) for start, end in removed)
    if in_common < _LEAST_IN_COMMON * max(len(old.strip()), len(new.strip())):
        return [], []
    return removed, added


def _common_start(one: Sequence[str], other: Sequence[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((place for place, (a, b) in pairs if a != b), min(len(one), len(other)))


def _spans(words: Sequence[str], runs: Sequence[Span]) -> list[Span]:
    """From places among the words to places in the text."""
    offsets = [0, *accumulate(map(len, words))]
    return [(offsets[start], offsets[end]) for start, end in runs if start < end]
