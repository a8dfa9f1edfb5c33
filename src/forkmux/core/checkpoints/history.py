"""A conversation's turns, each with the files before it and after it."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby, pairwise

from forkmux.agents import Ability
from forkmux.core import App
from forkmux.core.checkpoints import owners, recording
from forkmux.core.conversations import ConversationState, Snapshot, transcripts
from forkmux.model import ForkmuxError, NamedTuple
from forkmux.model.checkpoints import Checkpoint, copies
from forkmux.model.checkpoints.sharing import Others
from forkmux.model.checkpoints.spans import Doubt, Span, spans
from forkmux.model.conversation import Conversation
from forkmux.model.turns import Turn
from forkmux.store.checkpoints import settings, store as stores
from forkmux.store.checkpoints.store import Store
from forkmux.system import paths
from forkmux.system.git import checkout, snapshots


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
        if self.before and self.after and self.before.checkpoint.top == self.after.checkpoint.top:
            return self.before, self.after
        return None


def of(app: App, state: ConversationState, *, up_to_now: bool = False) -> list[TurnFiles]:
    """With `up_to_now`, a last turn that has had no end event ends at the files as they are."""
    if state.remote:
        from forkmux.core.conversations import remote

        raise remote.only_there(state.conversation, "gone back in")
    state.agent.require(Ability.READ)
    # One that has just started has no transcript yet.
    read = transcripts.turns_so_far if state.is_open else transcripts.turns
    found = _own(app, state, turns := read(app, state))
    if up_to_now and found and _look_at_open_end(app, found[-1]):
        found = _own(app, state, turns)
    return _with_inherited(app, state.conversation, found, {state.conversation.id})


def _look_at_open_end(app: App, last: TurnFiles) -> bool:
    if last.before is None or (last.after and last.doubt is not Doubt.RUNNING):
        return False
    with suppress(ForkmuxError):  # that turn then shows as a gap
        git = checkout.at(last.before.checkpoint.top, app.environ)
        if git and not settings.why_off(app.config, git):
            recording.look(app, git)
            return True
    return False


def _own(app: App, state: ConversationState, turns: Sequence[Turn]) -> list[TurnFiles]:
    key = state.conversation.agent_id
    keys = list(filter(None, [key, *(turn.event_id for turn in [*turns[:1], *turns[-1:]])]))
    lists = {store: store.read() for store in stores.everything() if store.mentions(keys)}
    store_at = {one.top: store for store, listed in lists.items() for one in listed}
    listed = sorted((one for some in lists.values() for one in some), key=lambda one: one.time)
    by_turn: dict[int | None, list[Span]] = {}
    for source, events in _events(listed, key, turns).items():
        running = source == key and state.status.is_mid_turn
        found = _with_handovers(app, spans(turns, events, listed, running=running), store_at)
        for number, parts in groupby(found, lambda span: span.turn):
            by_turn.setdefault(number, []).extend(parts)
    others = Others(listed, key)

    def files(checkpoint: Checkpoint | None) -> Files | None:
        if checkpoint is None or checkpoint.tree is None:
            return None
        return Files(store_at[checkpoint.top], checkpoint)

    def joined(number: int, turn: Turn) -> TurnFiles:
        if not (parts := by_turn.get(number)):
            return TurnFiles(number + 1, turn)
        start, end, doubt = parts[0].start, parts[-1].end, _doubt(parts)
        if start and end and start.tree != end.tree and start.conversation == key:
            is_shared = doubt is not Doubt.RUNNING and others.worked(start, end)
            doubt = Doubt.SHARED if is_shared else doubt
        problem = next((one.problem for one in (start, end) if one and one.problem), None)
        if start and end and start.top != end.top:
            problem = f"The agent moved to another checkout in it, {paths.short(end.top)}."
        return TurnFiles(number + 1, turn, files(start), files(end), doubt, problem)

    return [joined(number, turn) for number, turn in enumerate(turns)]


def _events(
    listed: Sequence[Checkpoint], key: str | None, turns: Sequence[Turn]
) -> dict[str, list[Checkpoint]]:
    """By conversation. An agent's own copy of one, such as its `/fork`, keeps the turns' ids."""
    ids = {turn.event_id for turn in turns if turn.event_id}
    found: dict[str, list[Checkpoint]] = {}
    for event in listed:
        if event.conversation and (event.conversation == key or event.turn in ids):
            found.setdefault(event.conversation, []).append(event)
    return found


def _doubt(parts: Sequence[Span]) -> Doubt | None:
    if parts[-1].doubt is Doubt.RUNNING:
        return Doubt.RUNNING
    for one, following in pairwise(parts):
        if not (one.end and following.start) or one.end.tree != following.start.tree:
            return Doubt.UNSTARTED  # the files changed while the agent was idle
    changed = (s for s in parts if not (s.start and s.end) or s.start.tree != s.end.tree)
    return next((span.doubt for span in changed if span.doubt), None)


def _with_handovers(app: App, found: list[Span], store_at: dict[str, Store]) -> list[Span]:
    """Between two turns that share a checkpoint, one that has the first turn's late edits."""
    for place, (_, start, end, _, early) in enumerate(found):
        if early and start and start.tree and end and end.tree and start.top == end.top:
            git = store_at[start.top].git(app.environ)
            tree = snapshots.with_paths_from(git, start.tree, end.tree, sorted(early))
            between = start._replace(tree=tree)
            found[place - 1] = found[place - 1]._replace(end=between)
            found[place] = found[place]._replace(start=between)
    return found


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
    places = copies.originals([one.turn for one in own[:count]], [one.turn for one in given])
    inherited = []
    for place, one in enumerate(own[:count]):
        original = given[places[place]] if place in places else one
        name = original.inherited_from or source.name
        inherited.append(original._replace(number=one.number, turn=one.turn, inherited_from=name))
    return [*inherited, *own[count:]]
