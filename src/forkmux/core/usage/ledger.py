"""Each conversation with the replies that it has paid for."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from forkmux.agents import Agent
from forkmux.core import App
from forkmux.core.conversations import stores, tracking
from forkmux.core.usage import prices
from forkmux.core.usage.refreshing import Refresh
from forkmux.model.conversation import Account, Conversation
from forkmux.model.go_on.spending import Spender, Standing, Tally
from forkmux.store.go_on import usage_cache
from forkmux.store.go_on.usage_cache import Cache


def everything(app: App, running: Sequence[Conversation]) -> list[Spender]:
    """Those that are tracked, removed or `running`, and then any other that has spent something."""
    tracked, removed = app.conversations.all(), app.conversations.removed()
    known = {one.id: one for one in (*tracked, *removed)}
    wanted = [*known.values(), *(one for one in running if one.id not in known)]
    return _read(app, wanted, [*removed, *tracked], removed, with_others=True)


def of(app: App, conversations: Iterable[Conversation]) -> list[Spender]:
    """Only these, whose transcripts are all that is read."""
    wanted, removed = list(conversations), app.conversations.removed()
    return _read(app, wanted, [*removed, *app.conversations.all()], removed, with_others=False)


def with_earlier(conversation: Conversation, among: Iterable[Conversation]) -> list[Conversation]:
    """It, and then those whose place it has taken by a rewind or by `continue`."""
    replaced = defaultdict(list)
    for other in among:
        replaced[other.replaced_by].append(other)
    found = [conversation]
    for later in found:
        found += replaced.pop(later.id, [])
    return list({one.id: one for one in found}.values())


def forget(app: App, agent_ids: Collection[str | None]) -> None:
    """Leave nothing of these in the cache."""

    def drop(cache: Cache) -> None:
        known = ((one, one.origin) for one in cache.transcripts().values() if one.origin)
        cache.forget([one for one, whose in known if whose.owner in agent_ids])

    if usage_cache.path().exists():
        with app.lock("usage"):
            usage_cache.using(drop, None)


def _read(
    app: App,
    wanted: Sequence[Conversation],
    rows: Sequence[Conversation],
    removed: Sequence[Conversation],
    *,
    with_others: bool,
) -> list[Spender]:
    wanted = [one for one in wanted if one.command is None]
    by_agent_id = {row.agent_id: row for row in rows if row.agent_id}
    agents = list(stores.everywhere(app, wanted) if with_others else stores.holding(app, wanted))
    only = None if with_others else {one.agent_id for one in wanted if one.agent_id}
    removed_ids = {one.id for one in removed}

    def read(cache: Cache) -> list[Spender]:
        refresh = Refresh(app, cache, by_agent_id)
        found = _Found(refresh, cache, refresh.run(agents, only))
        # Where a removed one shares its transcript with one that is there, that one has it.
        ordered = sorted(wanted, key=lambda one: one.id in removed_ids)
        spenders = [found.take(one, is_removed=one.id in removed_ids) for one in ordered]
        return [*spenders, *found.others()]

    with app.lock("usage"):
        spenders = usage_cache.using(read, prices.edition())
    if not any(one.host for one in wanted):
        return spenders
    from forkmux.core.usage import remote

    return remote.filled_in(app, spenders)


class _Found:
    """Hands out each conversation's transcripts, once."""

    def __init__(self, refresh: Refresh, cache: Cache, owned: Mapping[str, list[str]]) -> None:
        self._refresh, self._tallies, self._owned = refresh, cache.tallies(), dict(owned)

    def take(self, conversation: Conversation, *, is_removed: bool = False) -> Spender:
        tallies, standing = list[Tally](), Standing()
        for name in self._owned.pop(conversation.agent_id or "", ()):
            transcript = self._refresh.found(name)[1]
            tallies += self._tallies.get(transcript.number, ())
            is_main = transcript.origin and not transcript.origin.part_of
            if is_main and transcript.standing.time >= standing.time:
                standing = transcript.standing
        return Spender(conversation, tallies, standing, is_removed)

    def others(self) -> Iterator[Spender]:
        """Those that the user has started, closed and never forked."""
        accounts: dict[Agent, Account] = {}
        for agent_id, names in list(self._owned.items()):
            found = ((agent, one.origin) for agent, one in map(self._refresh.found, names))
            agent, cwd = next((a, whose.cwd) for a, whose in found if whose and not whose.part_of)
            if agent not in accounts:
                accounts[agent] = agent.account()
            key = tracking.derived_id(agent_id)
            nameless = Conversation(key, "", agent.name, agent_id, cwd, 0, account=accounts[agent])
            spender = self.take(nameless._replace(name=tracking.long_name(nameless)))
            if spender.tallies:
                yield spender
