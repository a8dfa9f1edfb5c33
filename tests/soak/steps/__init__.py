"""The steps, by the areas of the user's day. Each takes the episode, and says what it changes."""

from soak.steps import attend, go_back, go_on, mishaps, review, ship, start, user
from soak.steps.common import NotNow

__all__ = ["DECK", "NotNow"]

_AREAS = start, attend, review, go_back, go_on, ship, user, mishaps
# One round. Each area gives its steps, with the number of times that they come.
DECK = [step for area in _AREAS for step, count in area.STEPS.items() for _ in range(count)]
