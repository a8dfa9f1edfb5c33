"""The tokens that the scripted model says an answer took."""

from random import Random

from forkmux.model.turns import Usage
from forkmux.testing.scripted import Request

REASONING = 3  # of each answer's output


def made_up(request: Request, *, writes_cache: bool) -> Usage:
    """They differ from request to request, so that an answer counted in place of another shows."""
    between = Random(repr(request.messages)).randint
    written = between(10, 99) if writes_cache else 0
    return Usage(request.model, between(10, 99), between(5, 49), between(100, 499), written)
