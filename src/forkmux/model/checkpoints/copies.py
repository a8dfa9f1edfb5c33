"""Which of a parent's turns a fork's inherited ones are copies of. They may have other ids."""

from collections.abc import Sequence

from forkmux.model.secrets import MASK
from forkmux.model.turns import Turn


def originals(copies: Sequence[Turn], given: Sequence[Turn]) -> dict[int, int]:
    """For the place of each copy, the place of its original among those that the fork was given.

    Another agent's copy may have a digest in place of the first turns, or lack the last.
    """
    shifts = len(given) - len(copies), 0
    return max((_alike(copies, given, shift) for shift in shifts), key=len)


def _alike(copies: Sequence[Turn], given: Sequence[Turn], shift: int) -> dict[int, int]:
    found = {}
    for place, copy in enumerate(copies):
        unmasked = copy.prompt.partition(MASK)[0].strip()
        if 0 <= place + shift < len(given) and given[place + shift].prompt.strip().startswith(
            unmasked
        ):
            found[place] = place + shift
    return found
