"""History in a form that any agent can take as its own."""

from collections.abc import Sequence
from itertools import accumulate

from forkmux.model import NamedTuple, secrets
from forkmux.model.handover import decisions, digest
from forkmux.model.text import counted, printable
from forkmux.model.turns import Turn

# Vendors refuse a message with no text.
_NO_PROMPT = "(No text.)"
_NO_ANSWER = "(No answer was recorded.)"
_NOTED = "I have read the digest."
_DIGEST_SHARE = 4  # a quarter of the budget is kept for the digest
_MOST_FOR_DIGEST = 0.75
_LEAST_DIGEST = 100
_FRAME = 500  # characters around the decisions in a digest, to be on the safe side


class Portable(NamedTuple):
    turns: list[Turn]  # each has a prompt and one step, both text that is not empty
    cut: int  # how many of the oldest turns are only in the digest that the first turn holds
    secrets: int


def portable(turns: Sequence[Turn], budget: int, *, mask: bool) -> Portable:
    """The latest turns that fit in `budget` characters, behind a digest of any others."""
    # Masked first, as a secret that is cut in two can no longer be recognised.
    turns, masked = secrets.mask_turns(turns) if mask else (turns, 0)
    flat = [_flat(turn) for turn in turns]
    if sum(map(_size, flat)) <= budget:
        return Portable(flat, 0, masked)
    decided = [0, *accumulate(decisions.sizes(turns))]

    def kept_for_digest(count: int) -> float:
        """More than its share, if the user's decisions in the first turns need more."""
        needed = decided[count] / digest.DECISIONS_SHARE + _FRAME if decided[count] else 0
        return max(budget // _DIGEST_SHARE, _LEAST_DIGEST, min(needed, budget * _MOST_FOR_DIGEST))

    cut, room = len(flat), budget
    while room - _size(flat[cut - 1]) >= kept_for_digest(cut - 1):
        cut -= 1
        room -= _size(flat[cut])
    return Portable([_digest_turn(turns[:cut], room), *flat[cut:]], cut, masked)


def _flat(turn: Turn) -> Turn:
    prompt = turn.prompt if turn.prompt.strip() else _NO_PROMPT
    answer = digest.response(turn) or _NO_ANSWER
    return Turn(printable(prompt), (printable(answer),), turn.started, turn.ended)


def _size(turn: Turn) -> int:
    return len(turn.prompt) + len(turn.answer)


def _digest_turn(turns: Sequence[Turn], room: int) -> Turn:
    opening = f"This stands for the first {counted(len(turns), 'turn')} of our conversation.\n\n"
    text = opening + digest.within(turns, room - len(opening) - len(_NOTED))
    return Turn(text.rstrip(), (_NOTED,), turns[0].started, turns[-1].ended)
