"""Whose turns were under way in a checkout between two of its checkpoints."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from forkmux.core import App
from forkmux.core.checkpoints import owners
from forkmux.core.conversations import ConversationState, Snapshot, refs, transcripts
from forkmux.core.delivery import idle
from forkmux.model import ForkmuxError, NamedTuple
from forkmux.model.checkpoints import Checkpoint, Moment
from forkmux.model.checkpoints.spans import Doubt, Span, spans
from forkmux.model.conversation import Kind
from forkmux.model.turns import Action, Turn

_LONGEST_CALL = 86400  # seconds that a tool may run with nothing added to the transcript


class Author(NamedTuple):
    state: ConversationState
    number: int | None  # of the turn, from 1. None if its transcript no longer has that turn
    turn: Turn | None
    answer: str
    doubt: Doubt | None
    has_checkpoints: bool = True  # at both ends of the turn


class Interval(NamedTuple):
    since: Checkpoint
    until: Checkpoint

    def overlaps(self, start: float | None, end: float | None) -> bool:
        return (start or 0) < self.until.time and (end or 0) > self.since.time


def at_work(app: App, listed: Sequence[Checkpoint], interval: Interval, path: str) -> list[Author]:
    """The likeliest to have written in that file comes first."""
    snapshot = Snapshot(app)
    found: list[Author] = []
    for state, transcript in _candidates(app, snapshot, listed, interval).values():
        turns = owners.turns(app, state, transcript)
        found += _authors(app, state, turns, listed, interval, path)
    return sorted(found, key=lambda author: _likelihood(author, path), reverse=True)


def _candidates(
    app: App, snapshot: Snapshot, listed: Sequence[Checkpoint], interval: Interval
) -> dict[str | None, tuple[ConversationState, str | None]]:
    """Reading a transcript is dear, so those that were surely at rest are left out."""
    since, until = interval
    events = [one for one in listed if one.conversation and one.top == until.top]
    last = {one.conversation: one for one in events if one.time <= since.time}
    following = {one.conversation: one for one in reversed(events) if one.time > since.time}
    hooked = [one for one in last.values() if one.moment == Moment.START and _went_on(one, since)]
    # One that is at rest may have a task in the background, which wakes it in the same turn.
    hooked += [one for key, one in following.items() if key in last or one.time <= until.time]
    found = {
        one.conversation: (refs.of_checkpoint(app, snapshot, one), one.transcript) for one in hooked
    }
    is_here = idle.working_in(Path(until.top))
    for state in snapshot.all():  # an agent with no hooks leaves only its transcript
        row = state.conversation
        existed = row.kind is Kind.ROOT or row.created < until.time
        if row.agent_id not in found and existed and is_here(row) and _has_spoken(state, since):
            found[row.agent_id] = state, None
    return found


def _went_on(start: Checkpoint, since: Checkpoint) -> bool:
    with suppress(OSError):
        if start.transcript:
            return os.path.getmtime(start.transcript) > since.time - _LONGEST_CALL
    return True


def _has_spoken(state: ConversationState, since: Checkpoint) -> bool:
    with suppress(ForkmuxError):
        stored = state.agent.history.listing(state.handle())
        return stored is not None and (stored.modified >= since.time or state.status.is_mid_turn)
    return False


def _authors(
    app: App,
    state: ConversationState,
    turns: list[Turn],
    listed: Sequence[Checkpoint],
    interval: Interval,
    path: str,
) -> Iterator[Author]:
    running = state.status.is_mid_turn
    own = [one for one in listed if one.conversation == state.conversation.agent_id]
    found = spans(turns, own, listed, running=running)
    for span in [*found, *_pauses(found)]:
        if _covers(span, turns, interval):
            number = span.turn
            if number is not None and path in span.of_turn_before:
                number, span = number - 1, span._replace(doubt=None)
            ends = [one for one in (span.start, span.end) if one and one.tree]
            doubt = None if span.doubt is Doubt.RUNNING else span.doubt
            yield _author(state, turns, number, doubt)._replace(has_checkpoints=len(ends) == 2)
    copied = {one.turn for one in listed if one.turn}  # by the agent, from another conversation
    first = transcripts.count_inherited(app, state.conversation, turns, note=False)
    covered = {span.turn for span in found}
    for number, turn in enumerate(turns):
        ended = interval.until.time if running and turn is turns[-1] else turn.ended
        is_unhooked = number >= first and number not in covered and turn.event_id not in copied
        has_acted = any(isinstance(step, Action) for step in turn.steps)
        if is_unhooked and has_acted and interval.overlaps(turn.started, ended):
            yield _author(state, turns, number, None)._replace(has_checkpoints=False)


def _pauses(found: Sequence[Span]) -> Iterator[Span]:
    for one, following in pairwise(found):
        if one.turn is not None and one.turn == following.turn and one.end and following.start:
            yield Span(one.turn, one.end, following.start, Doubt.UNSTARTED)


def _covers(span: Span, turns: list[Turn], interval: Interval) -> bool:
    turn = Turn("") if span.turn is None else turns[span.turn]
    if interval.until.top not in [one.top for one in (span.start, span.end) if one]:
        return False
    start = span.start.time if span.start else turn.started
    end = span.end.time if span.end else turn.ended
    return start != end and interval.overlaps(start, end)


def _author(
    state: ConversationState, turns: list[Turn], number: int | None, doubt: Doubt | None
) -> Author:
    if number is None:
        return Author(state, None, None, "", doubt)
    last = number  # a message that was typed meanwhile gets the answer to both
    while last + 1 < len(turns) and turns[last + 1].mid_turn and not turns[last].answer:
        last += 1
    return Author(state, number + 1, turns[number], turns[last].answer, doubt)


def _likelihood(author: Author, path: str) -> tuple[bool, bool, float]:
    actions = [s for s in author.turn.steps if isinstance(s, Action)] if author.turn else []
    names_it = any(os.path.basename(path) in action.target for action in actions)
    return names_it, bool(actions), (author.turn.started or 0) if author.turn else 0
