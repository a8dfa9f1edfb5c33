"""Whether another conversation was at work in a checkout, as far as its events tell."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from forkmux.model.checkpoints import Checkpoint, Moment


class Others:
    def __init__(self, listed: Sequence[Checkpoint], own: str | None) -> None:
        """`own` is the agent's id of the conversation that does not count."""
        self._times: dict[str, list[float]] = {}  # of the others' events, by checkout
        starts: dict[str, list[float]] = {}  # of the turn that each of those belongs to
        begun: dict[str, float] = {}
        for event in listed:
            if event.conversation and event.conversation != own:
                earlier = begun.pop(event.conversation, event.time)
                if event.moment == Moment.START:
                    earlier = begun[event.conversation] = event.time
                self._times.setdefault(event.top, []).append(event.time)
                starts.setdefault(event.top, []).append(earlier)
        # For each event, the earliest start among it and all later ones.
        self._earliest = {top: [*accumulate(s[::-1], min)][::-1] for top, s in starts.items()}

    def worked(self, start: Checkpoint, end: Checkpoint) -> bool:
        times = self._times.get(start.top, [])
        first = bisect_right(times, start.time)
        return first < len(times) and self._earliest[start.top][first] < end.time
