"""A conversation's turns, each with the files before it and after it."""

from bisect import bisect_right
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise

from forkmux.core import App
from forkmux.core.checkpoints import owners, recording
from forkmux.core.conversations import ConversationState, Snapshot, transcripts
from forkmux.model import ForkmuxError, NamedTuple
from forkmux.model.checkpoints import Checkpoint, Moment
from forkmux.model.checkpoints.spans import Doubt, Span, spans
from forkmux.model.conversation import Conversation
from forkmux.model.secrets import MASK
from forkmux.model.turns import Turn
from forkmux.store.checkpoints import settings, store as stores
from forkmux.store.checkpoints.store import Store
from forkmux.system.git import checkout, objects


class Files(NamedTuple):
    """A checkpoint that was taken, with the store that has its tree."""

    store: Store
    checkpoint: Checkpoint

    @property
    def tree(self) -> str:
        assert self.checkpoint.tree is not None
        return self.checkpoint.tree


class TurnFiles(NamedTuple):
    number: int  # from 1, as `--at` counts
    turn: Turn
    before: Files | None = None
    after: Files | None = None
    doubt: Doubt | None = None
    problem: str | None = None  # why a checkpoint of it could not be taken
    inherited_from: str | None = None  # the name of the conversation whose turn it was

    @property
    def pair(self) -> tuple[Files, Files] | None:
        """Those that show what it changed."""
        if self.before and self.after and self.before.store == self.after.store:
            return self.before, self.after
        return None


def of(app: App, state: ConversationState, *, up_to_now: bool = False) -> list[TurnFiles]:
    """With `up_to_now`, a last turn that has had no end event ends at the files as they are."""
    turns = transcripts.turns(app, state) if state.conversation.agent_id else []
    found = _own(app, state, turns)
    last = found[-1] if found else None
    is_open = last and last.before and (last.after is None or last.doubt is Doubt.RUNNING)
    if up_to_now and last and last.before and is_open and _look(app, last.before.checkpoint.top):
        found = _own(app, state, turns)
    return _with_inherited(app, state.conversation, found, {state.conversation.id})


def events_of(
    listed: Sequence[Checkpoint], key: str | None, turns: Sequence[Turn]
) -> list[Checkpoint]:
    """Those of its hooks. A copy of a conversation has the same ids for its turns."""
    ids = {turn.event_id for turn in turns} - {None}
    return [one for one in listed if (key and one.conversation == key) or one.turn in ids]


def _look(app: App, top: str) -> Checkpoint | None:
    with suppress(ForkmuxError):  # that turn then shows as a gap
        if (git := checkout.at(top, app.environ)) and not settings.why_off(app.config, git):
            return recording.look(app, git)
    return None


def _own(app: App, state: ConversationState, turns: Sequence[Turn]) -> list[TurnFiles]:
    key = state.conversation.agent_id
    keys = list(filter(None, [key, *(turn.event_id for turn in [*turns[:1], *turns[-1:]])]))
    lists = {store: store.read() for store in stores.everything() if store.mentions(keys)}
    store_at = {one.top: store for store, listed in lists.items() for one in listed}
    listed = sorted((one for some in lists.values() for one in some), key=lambda one: one.time)
    own = events_of(listed, key, turns)
    found = spans(turns, own, listed, running=state.status.is_mid_turn)
    others = _Others(listed, {one.conversation for one in own})
    by_turn: dict[int | None, list[Span]] = {}
    for span in _with_handovers_made(app, found, store_at):
        by_turn.setdefault(span.turn, []).append(span)

    def files(checkpoint: Checkpoint | None) -> Files | None:
        return (
            Files(store_at[checkpoint.top], checkpoint) if checkpoint and checkpoint.tree else None
        )

    def joined(number: int, turn: Turn) -> TurnFiles:
        if not (parts := by_turn.get(number)):
            return TurnFiles(number + 1, turn)
        start, end = parts[0].start, parts[-1].end
        problem = next((one.problem for one in (start, end) if one and one.problem), None)
        doubt = Doubt.SHARED if others.worked(start, end) else _doubt(parts)
        if parts[-1].doubt is Doubt.RUNNING:
            doubt = Doubt.RUNNING
        return TurnFiles(number + 1, turn, files(start), files(end), doubt, problem)

    return [joined(number, turn) for number, turn in enumerate(turns)]


def _doubt(parts: Sequence[Span]) -> Doubt | None:
    for one, following in pairwise(parts):
        if not (one.end and following.start) or one.end.tree != following.start.tree:
            return Doubt.UNSTARTED  # the files changed while the agent was idle
    changed = (s for s in parts if not (s.start and s.end) or s.start.tree != s.end.tree)
    return next((span.doubt for span in changed if span.doubt), None)


def _with_handovers_made(app: App, found: list[Span], store_at: dict[str, Store]) -> list[Span]:
    """Between two turns that share a checkpoint, one that has the first turn's late edits."""
    for place, (_, start, end, _, early) in enumerate(found):
        if early and start and start.tree and end and end.tree and start.top == end.top:
            git = store_at[start.top].git(app.environ)
            tree = objects.with_paths_from(git, start.tree, end.tree, sorted(early))
            between = start._replace(tree=tree)
            found[place - 1] = found[place - 1]._replace(end=between)
            found[place] = found[place]._replace(start=between)
    return found


class _Others:
    """The turns of the other conversations in each checkout, as far as their events tell."""

    def __init__(self, listed: Sequence[Checkpoint], own: set[str | None]) -> None:
        self._turns: dict[str, list[tuple[float, float]]] = {}  # by checkout, in order of their end
        begun: dict[str | None, float] = {}
        for one in listed:
            if one.conversation and one.conversation not in own:
                start = one.time if one.moment == Moment.START else begun.get(one.conversation)
                self._turns.setdefault(one.top, []).append((one.time, start or one.time))
                begun[one.conversation] = one.time if one.moment == Moment.START else 0

    def worked(self, start: Checkpoint | None, end: Checkpoint | None) -> bool:
        if not (start and end) or start.tree == end.tree:
            return False
        turns = self._turns.get(start.top, [])
        later = turns[bisect_right(turns, start.time, key=lambda turn: turn[0]) :]
        return any(began < end.time for _, began in later)


def _with_inherited(
    app: App, fork: Conversation, own: list[TurnFiles], seen: set[str]
) -> list[TurnFiles]:
    count = transcripts.count_inherited(app, fork, [one.turn for one in own], note=False)
    source = app.conversations.get(fork.history_from or fork.parent or "", deleted=True)
    if not count or source is None or source.id in seen:
        return own
    state = Snapshot(app).of(source)
    theirs = _own(app, state, owners.turns(app, state))
    theirs = _with_inherited(app, source, theirs, {*seen, source.id})
    given = [one for one in theirs[: fork.at_turn] if not one.turn.began_since(fork.created)]
    # Another agent's copy may have a digest in place of the first turns, or lack the last.
    shift = max(len(given) - count, 0, key=lambda shift: len(_alike(own[:count], given, shift)))
    alike = _alike(own[:count], given, shift)
    inherited = []
    for place, one in enumerate(own[:count]):
        original = alike.get(place, one)
        name = original.inherited_from or source.name
        inherited.append(original._replace(number=one.number, turn=one.turn, inherited_from=name))
    return [*inherited, *own[count:]]


def _alike(
    copies: Sequence[TurnFiles], given: Sequence[TurnFiles], shift: int
) -> dict[int, TurnFiles]:
    """For the place of each copy, the turn that it is a copy of."""
    found = {}
    for place, copy in enumerate(copies):
        if 0 <= place + shift < len(given):
            prompt, original = copy.turn.prompt.partition(MASK)[0], given[place + shift]
            if original.turn.prompt.strip().startswith(prompt.strip()):
                found[place] = original
    return found
