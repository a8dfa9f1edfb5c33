"""Choosing the conversations and the days that a report is about."""

import time
from collections.abc import Sequence

from forkmux.core import App
from forkmux.core.conversations import ConversationState, Snapshot, resolve, successors
from forkmux.core.conversations.state import closed
from forkmux.core.usage import ledger
from forkmux.model import ForkmuxError, NamedTuple, NotFound, UsageError
from forkmux.model.conversation import Conversation, Tree
from forkmux.model.go_on.spending import Spender

_MOST_DAYS = 10_000


class Report(NamedTuple):
    spenders: list[Spender]  # with the removed ones
    tree: Tree  # of them and their relatives
    snapshot: Snapshot


def read(app: App, ref: str | None, days: int | None) -> Report:
    """A REF stands for a conversation with its forks, or for a race. With none, it is of all."""
    if days is not None and days < 1:
        raise UsageError(f"{days} is not a number of days.", "Give 1 for today, or more.")
    snapshot = Snapshot(app)
    running = [state.conversation for state in snapshot.open()]
    if ref is None:
        spenders = ledger.everything(app, running)
        tree = Tree(spender.conversation for spender in spenders)
    else:
        known = [*app.conversations.all(), *app.conversations.removed()]
        chosen = _meant(app, ref, snapshot, known)
        spenders, tree = ledger.of(app, chosen), Tree([*chosen, *known])
    if days is not None:
        first = day_before(min(days, _MOST_DAYS) - 1)
        spenders = [one for one in (since(spender, first) for spender in spenders) if one.tallies]
    return Report(spenders, tree, snapshot)


def day_before(days: int) -> str:
    """The date so many days before today."""
    year, month, day = time.localtime()[:3]
    noon = time.mktime((year, month, day - days, 12, 0, 0, 0, 0, -1))
    return time.strftime("%Y-%m-%d", time.localtime(noon))


def since(spender: Spender, day: str) -> Spender:
    return spender._replace(tallies=[tally for tally in spender.tallies if tally.day >= day])


def states(app: App, report: Report) -> dict[str, ConversationState]:
    """By id, of all but the removed ones."""
    known = {state.conversation.id: state for state in report.snapshot.all()}
    listed = (one.conversation for one in report.spenders if not one.is_removed)
    return {one.id: known.get(one.id) or closed(app, one, tracked=False) for one in listed}


def _meant(
    app: App, ref: str, snapshot: Snapshot, known: Sequence[Conversation]
) -> list[Conversation]:
    entrants = [one for one in known if one.race == ref]
    if entrants and not app.conversations.named(ref):
        tops = entrants
    else:
        named, tree = _named(app, ref, snapshot), Tree(known)
        heir = successors.continued_in(app, named)
        tops = tree.subtree(named) + (tree.subtree(heir) if heir else [])
    chosen = {one.id: one for top in tops for one in ledger.with_earlier(top, known)}
    return list(chosen.values())


def _named(app: App, ref: str, snapshot: Snapshot) -> Conversation:
    """One that was never forked and has ended answers to the name and id that a report gives it."""
    try:
        return resolve(app, ref, snapshot).conversation
    except NotFound:
        listed = (one.conversation for one in ledger.everything(app, []) if not one.is_removed)
        if not (named := [one for one in listed if ref in (one.name, one.id)]):
            raise
    if len(named) > 1:
        cause, ids = f"{ref} could mean several conversations.", [one.id for one in named]
        raise ForkmuxError(cause, f"Give one of their ids: {', '.join(ids)}.")
    return named[0]
