"""What each turn of a conversation changed."""

from collections.abc import Sequence
from itertools import pairwise

from forkmux.core import App
from forkmux.core.checkpoints import hints, history, owners, then, unseen
from forkmux.core.checkpoints.history import TurnFiles
from forkmux.core.conversations import ConversationState
from forkmux.core.worktrees import typed_paths
from forkmux.model import ForkmuxError, NamedTuple, UsageError, counted
from forkmux.model.changes import Change
from forkmux.model.conversation import command
from forkmux.store.checkpoints import schedule, store as stores
from forkmux.system.git import Git, checkout, diffs, snapshots

meant = owners.meant
_Pair = tuple[history.Files, history.Files]
_Key = tuple[stores.Store, str, str]


class Entry(NamedTuple):
    files: TurnFiles
    changes: list[Change] | None  # None for a gap
    users_own: list[Change]  # what changed between the turn before and this one


class Log(NamedTuple):
    state: ConversationState
    entries: list[Entry]
    hint: str | None  # why the last turn has no checkpoint


class TurnDiff(NamedTuple):
    state: ConversationState
    files: TurnFiles
    git: Git  # the store
    before: str
    after: str
    changes: list[Change]
    only: list[str]  # paths, if it is not the whole change

    def patch(self, *, binary: bool = False) -> str:
        return diffs.patch(self.git, self.before, self.after, binary=binary, only=self.only)

    def page(self) -> None:
        diffs.page(self.git, self.before, self.after, only=self.only)


def read(app: App, state: ConversationState) -> Log:
    turns = history.of(app, state, up_to_now=True)
    own = [turn.pair for turn in turns]
    between = [_between(*pair) for pair in zip([None, *turns], turns, strict=False)]
    changes = _changes(app, [pair for pair in (*own, *between) if pair])

    def seen(pair: _Pair) -> list[Change]:
        return _without_unseen(app, pair, changes[_key(pair)])[1]

    entries = [
        Entry(turn, seen(pair) if pair else None, seen(idle) if idle else [])
        for turn, pair, idle in zip(turns, own, between, strict=True)
    ]
    if changes:
        schedule.start_if_due(app.config)
    is_lacking = not turns or not (turns[-1].problem or turns[-1].before or turns[-1].after)
    return Log(
        state, entries, hints.for_conversation(app, state, turns[-1:]) if is_lacking else None
    )


def edited_between(app: App, turns: Sequence[TurnFiles], keep: int, now: history.Files) -> set[str]:
    """The files that have changed while no turn ran, since the end of the first `keep` turns."""
    later = turns[max(keep - 1, 0) :]
    pairs = [_between(*pair) for pair in pairwise(later)]
    if later and (last := later[-1].after) and last.store == now.store:
        pairs.append((last, now))
    changed = _changes(app, [pair for pair in pairs if pair]).values()
    return {change.path for changes in changed for change in changes}


def has_files_after(found: Log, keep: int) -> bool:
    return bool(then.options([entry.files for entry in found.entries], keep))


def turn_diff(app: App, state: ConversationState, number: int, paths: Sequence[str]) -> TurnDiff:
    """`number` counts from 1, or back from the last turn, which is -1."""
    turns = history.of(app, state, up_to_now=True)
    if not 0 < abs(number) <= len(turns):
        cause = f"There is no turn {number}: {state.name} has {counted(len(turns), 'turn')}."
        raise UsageError(cause, f"`{command('log', state.conversation)}` lists them.")
    turn = turns[number - 1 if number > 0 else number]
    if turn.pair is None:
        cause = f"Turn {turn.number} of {state.name} has no checkpoint."
        raise ForkmuxError(cause, turn.problem or hints.for_conversation(app, state, turns))
    whole = diff_of(app, state, turn)
    if not paths:
        return whole
    git = checkout.containing(app.call.cwd, app.environ)
    tops = [*([str(git.top)] if git else []), turn.pair[1].checkpoint.top]
    chosen: list[Change] = []
    for word in paths:
        if not (found := typed_paths.matching(app.call.cwd, tops, word, whole.changes)):
            cause = f"Turn {turn.number} made no change in {word[:200]!r}."
            raise UsageError(cause, "Leave out the path, and add --stat to list its files.")
        chosen += found
    changes = [change for change in whole.changes if change in chosen]
    only = [path for change in changes for path in (change.renamed_from, change.path) if path]
    return whole._replace(changes=changes, only=only)


def diff_of(app: App, state: ConversationState, turn: TurnFiles) -> TurnDiff:
    assert turn.pair is not None
    store, before, after = _key(turn.pair)
    git = store.git(app.environ)
    before, changes = _without_unseen(app, turn.pair, diffs.changes(git, before, after))
    return TurnDiff(state, turn, git, before, after, changes, [])


def _without_unseen(app: App, pair: _Pair, changes: list[Change]) -> tuple[str, list[Change]]:
    """The tree to compare with, and the changes from that."""
    before, after = pair
    git = before.store.git(app.environ) if changes else None
    if not git or not (hidden := unseen.among(git, before.checkpoint, after.checkpoint, changes)):
        return before.tree, changes
    tree = snapshots.with_paths_from(git, before.tree, after.tree, sorted(hidden))
    return tree, diffs.changes(git, tree, after.tree)


def _between(before: TurnFiles | None, turn: TurnFiles) -> _Pair | None:
    if before and before.after and turn.before and before.after.store == turn.before.store:
        return before.after, turn.before
    return None


def _key(pair: _Pair) -> _Key:
    return pair[0].store, pair[0].tree, pair[1].tree


def _changes(app: App, pairs: Sequence[_Pair]) -> dict[_Key, list[Change]]:
    found: dict[_Key, list[Change]] = {}
    keys = list(dict.fromkeys(map(_key, pairs)))
    for store in {key[0] for key in keys}:
        own = [key for key in keys if key[0] == store]
        listed = diffs.changes_of_each(store.git(app.environ), [key[1:] for key in own])
        found |= zip(own, listed, strict=True)
    return found
