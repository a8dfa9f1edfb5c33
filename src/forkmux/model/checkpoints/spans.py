"""Which checkpoints a conversation's turns lie between.

An agent's hooks tell less than its transcript. Some turns have no start event or no end event, and
some events belong to no turn, such as that of a prompt which was blocked or taken back.
"""

import math
from bisect import bisect_right
from collections.abc import Sequence
from enum import StrEnum

from forkmux.model import NamedTuple
from forkmux.model.checkpoints import Checkpoint, Moment
from forkmux.model.turns import SUMMARY_PROMPT, Action, Turn

_HANDOVER = 5  # seconds within which a prompt that was queued follows the end of the turn before
_ROUNDING = 0.002  # a transcript's times are in milliseconds


class Doubt(StrEnum):
    """Why what changed in a span may not be all, or not only, that turn's work."""

    RUNNING = "running"
    UNENDED = "unended"  # it was interrupted, so it runs on to the next checkpoint
    UNSTARTED = "unstarted"  # the agent went on by itself, some time after its last checkpoint
    MID_TURN = "mid-turn"  # its prompt was typed while a tool of the turn before was at work
    SHARED = "shared"  # another agent worked in the folder meanwhile


class Span(NamedTuple):
    """A time in which the agent worked. A turn has several if the agent took it up again."""

    turn: int | None  # counted from 0
    start: Checkpoint | None
    end: Checkpoint | None
    doubt: Doubt | None = None
    # Files that changed after `start`, and before the model had the prompt of this turn.
    of_turn_before: frozenset[str] = frozenset()


def spans(
    turns: Sequence[Turn], own: Sequence[Checkpoint], listed: Sequence[Checkpoint], *, running: bool
) -> list[Span]:
    """`own` are from the conversation's hooks, and `listed` are all. Each is oldest first."""
    found = _Pairing(turns, own).spans
    taken = [checkpoint for checkpoint in listed if checkpoint.tree]
    closed = []
    for span, following in zip(found, [*found[1:], None], strict=False):
        if span.end is None and span.turn is None:
            continue
        is_running = running and following is None and span.turn == len(turns) - 1
        closed.append(span if span.end else _closed(span, following, turns, taken, is_running))
    return _with_handovers(closed, turns, taken)


class _Pairing:
    """Goes through the events. A span that has no end event is left open."""

    def __init__(self, turns: Sequence[Turn], own: Sequence[Checkpoint]) -> None:
        self.spans: list[Span] = []
        self._turns = turns
        self._times = [turn.started or 0 for turn in turns]
        self._first_with = {t.event_id: n for n, t in reversed([*enumerate(turns)]) if t.event_id}
        self._starts = self._matched([event for event in own if event.moment == Moment.START])
        for before, event in zip([None, *own], own, strict=False):
            if event.moment == Moment.START:
                self._start(event)
            else:
                self._end(event, before)

    def _matched(self, starts: Sequence[Checkpoint]) -> dict[float, int]:
        """The turn that each start event begins, by the event's time."""
        matched: dict[float, int] = {}
        by_id: dict[str | None, list[float]] = {}
        for event in starts:
            by_id.setdefault(event.turn, []).append(event.time)
        for number, turn in enumerate(self._turns):
            times, started = by_id.get(turn.event_id, []), self._times[number]
            if turn.prompt == SUMMARY_PROMPT:
                continue
            if turn.event_id is None:  # the hook runs just before the prompt is written down
                place = bisect_right(times, started + _ROUNDING)
                previous = self._times[number - 1] + _ROUNDING if number else 0
                chosen = [time for time in times[max(place - 1, 0) : place] if time > previous]
            elif self._first_with[turn.event_id] == number:
                chosen = times[:1]
            else:
                unused = [time for time in times if time not in matched]
                chosen = sorted(unused, key=lambda time: abs(time - started))[:1]
            matched |= dict.fromkeys(chosen, number)
        return matched

    def _start(self, event: Checkpoint) -> None:
        turn = self._starts.get(event.time)
        if turn is None and event.turn in self._first_with:
            return  # a message was typed, and then queued as a turn of its own or taken back
        if turn is None:
            turn = self._at_work_after(event.time, event.time)
        last = self._open()
        if last and turn is not None and self._runs_into(last, turn):
            self.spans[-1] = last._replace(end=event)
        self.spans.append(Span(turn, event, None))

    def _runs_into(self, last: Span, turn: int) -> bool:
        return last.turn == turn or (last.turn == turn - 1 and self._turns[turn].mid_turn)

    def _end(self, event: Checkpoint, before: Checkpoint | None) -> None:
        last = self._open()
        if last and last.start and event.turn in (None, last.start.turn):
            self.spans[-1] = last._replace(end=event)
            return
        turn = self._first_with.get(event.turn or "")
        if before and (turn is None or before.turn == event.turn):  # it went on with no prompt
            doubt = None if event.turn and before.turn == event.turn else Doubt.UNSTARTED
            self.spans.append(
                Span(self._at_work_after(before.time, event.time), before, event, doubt)
            )
        elif turn is not None:
            self._queued(turn, before, event)

    def _queued(self, turn: int, before: Checkpoint | None, end: Checkpoint) -> None:
        """Claude Code has no start event for a prompt that waited for the end of a turn."""
        last = self._open()
        if last and before is not last.start:  # that turn was interrupted after this was typed
            self.spans[-1] = last._replace(end=before, doubt=Doubt.UNENDED)
            self.spans.append(Span(turn, before, end, Doubt.UNSTARTED))
        elif not last and before and self._times[turn] - before.time < _HANDOVER:
            self.spans.append(Span(turn, before, end))
        else:
            self.spans.append(Span(turn, None, end))

    def _open(self) -> Span | None:
        return self.spans[-1] if self.spans and self.spans[-1].end is None else None

    def _at_work_after(self, moment: float, begun_by: float) -> int | None:
        """The last turn that had begun, if its transcript goes on after `moment`."""
        number = bisect_right(self._times, begun_by) - 1
        return number if number >= 0 and (self._turns[number].ended or 0) > moment else None


def _closed(
    span: Span,
    following: Span | None,
    turns: Sequence[Turn],
    taken: Sequence[Checkpoint],
    is_running: bool,
) -> Span:
    """With the first checkpoint after its last sign of work, unless a later turn is in that."""
    assert span.start is not None
    assert span.turn is not None
    first = bisect_right(taken, span.start.time, key=lambda checkpoint: checkpoint.time)
    later = (taken[n] for n in range(first, len(taken)) if taken[n].top == span.start.top)
    if is_running:
        return span._replace(end=next(reversed([*later]), None), doubt=Doubt.RUNNING)
    number = span.turn + 1
    limit = (turns[number].started or math.inf) if number < len(turns) else math.inf
    if following and following.start:
        is_next = following.turn == number
        limit = following.start.time if is_next else min(limit, following.start.time)
    ended = min(turns[span.turn].ended or 0, limit - _ROUNDING)
    end = next((checkpoint for checkpoint in later if checkpoint.time > ended), None)
    return span._replace(end=end if end and end.time <= limit else None, doubt=Doubt.UNENDED)


def _with_handovers(
    found: list[Span], turns: Sequence[Turn], taken: Sequence[Checkpoint]
) -> list[Span]:
    """Where a checkpoint was taken as a message was typed, the running tool's edits come later."""
    for place in range(len(found) - 1, 0, -1):
        before, span = found[place - 1], found[place]
        if span.turn is None or not (span.start and span.end) or before.end is not span.start:
            continue
        turn = turns[span.turn]
        if not turn.mid_turn or before.turn == span.turn:
            continue
        if not any(isinstance(step, Action) for step in turn.steps):
            found[place - 1] = before._replace(end=span.end, doubt=span.doubt)
            found[place] = span._replace(start=span.end)
        elif turn.taken_up:
            written: dict[str, float] = {}
            for one in taken:
                if one.top == span.end.top and span.start.time < one.time <= span.end.time:
                    written |= one.written
            early = frozenset(path for path, time in written.items() if time <= turn.taken_up)
            found[place] = span._replace(of_turn_before=early, doubt=span.doubt or Doubt.MID_TURN)
    return found
