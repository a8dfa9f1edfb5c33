"""Bringing the cache up to date with the agents' transcripts."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from forkmux.agents import Agent, Handle, registry
from forkmux.agents.metering import Reading
from forkmux.core import App, accounts
from forkmux.core.conversations import transcripts
from forkmux.core.usage import prices
from forkmux.model import ForkmuxError, NamedTuple, counted
from forkmux.model.conversation import Conversation, Kind
from forkmux.model.go_on.spending import Origin, Reply
from forkmux.store.go_on.usage_cache import Cache, Transcript
from forkmux.system import paths

_BATCH = 50  # transcripts between commits, so that Ctrl-C loses little
_WORTH_MENTIONING = 20
_MOST_TOKENS = 10**10  # in one reply. A record that claims more is damaged


class Listed(NamedTuple):
    agent: Agent
    stamp: str
    origin: Origin | None = None  # given for a copy of ours


class Terms(NamedTuple):
    """What forkmux knows of a conversation and its transcripts do not tell."""

    opened: float = 0  # a fork's earlier replies are inherited
    endpoint: str | None = None
    is_provider: bool = False


class Refresh:
    """`rows` are the tracked conversations, removed ones included, by their agents' ids."""

    def __init__(self, app: App, cache: Cache, rows: Mapping[str, Conversation]) -> None:
        self._app, self._cache, self._rows = app, cache, rows
        self._known = cache.transcripts()
        self._listed: dict[str, Listed] = {}
        self._is_complete = True  # every store could be listed

    def run(self, agents: Iterable[Agent], only: Collection[str] | None) -> dict[str, list[str]]:
        """The names of each conversation's transcripts, by its agent's id."""
        known = self._known.values()
        handles = {one.stamp: Handle(*one.origin[:2]) for one in known if one.origin}
        for agent in agents:
            self._list(agent, handles)
        self._identify()
        owned = self._by_owner()
        wanted = self._rows.keys() if only is None else self._rows.keys() & only
        if missing := wanted - owned.keys():
            for key in missing:
                self._list_copy(self._rows[key])
            self._identify()
            owned = self._by_owner()
        if only is not None:
            owned = {key: names for key, names in owned.items() if key in only}
        self._forget_gone(only)
        self._read_changed(owned)
        return owned

    def found(self, name: str) -> tuple[Agent, Transcript]:
        return self._listed[name].agent, self._known[name]

    def _list(self, agent: Agent, handles: Mapping[str, Handle]) -> None:
        try:
            for name, stamp in agent.meter.sources(handles):
                self._listed[name] = Listed(agent, stamp)
        except (ForkmuxError, OSError) as error:
            self._is_complete = False
            self._app.warn(f"Left out the conversations of {agent.name}: {error}")

    def _list_copy(self, row: Conversation) -> None:
        """For one that has been removed, or that its agent has cleaned out."""
        if row.agent_id and (folder := transcripts.copy_folder(row.id)).is_dir():
            agent = accounts.recorded_agent(self._app, row)
            for name, stamp in agent.meter.saved(Handle(row.agent_id, row.cwd), folder):
                self._listed[name] = Listed(agent, stamp, Origin(row.agent_id, row.cwd))

    def _identify(self) -> None:
        known = self._known
        stale = [n for n, one in self._listed.items() if n not in known or known[n].stamp != one[1]]

        def identify(name: str) -> None:
            agent, stamp, origin = self._listed[name]
            try:
                origin = origin or agent.meter.identify(name)
            except Exception as error:  # one odd transcript must not hide a thousand others
                self._warn(name, error)
                del self._listed[name]
                return
            transcript = known.get(name) or self._cache.add(name)
            known[name] = transcript._replace(stamp=stamp, origin=origin)
            self._cache.put(known[name])

        if stale:
            with self._cache.changing():
                for name in stale:
                    identify(name)

    def _by_owner(self) -> dict[str, list[str]]:
        """A subagent whose conversation is gone is left out with it."""
        origins = {name: one for name in self._listed if (one := self._known[name].origin)}
        above = {origin.id: origin.part_of for origin in origins.values() if origin.part_of}
        owned = defaultdict(list)
        for name, origin in origins.items():
            owner, depth = origin.owner, 0
            while owner in above and depth < len(above):
                owner, depth = above[owner], depth + 1
            owned[owner].append(name)
        mains = {origin.id for origin in origins.values() if not origin.part_of}
        return {owner: names for owner, names in owned.items() if owner in mains}

    def _forget_gone(self, only: Collection[str] | None) -> None:
        gone = [self._known[name] for name in self._known.keys() - self._listed.keys()]
        if only is not None:  # the others' stores may not have been listed
            gone = [one for one in gone if one.origin and one.origin.owner in only]
        if gone and self._is_complete:
            self._cache.forget(gone)

    def _read_changed(self, owned: Mapping[str, list[str]]) -> None:
        first_runs, plain = self._app.runs.first_starts(), (Terms(), repr(Terms()))
        due = []
        for owner, names in owned.items():
            terms, text = plain
            if row := self._rows.get(owner):
                text = repr(terms := self._terms(row, first_runs.get(row.id)))
            for transcript in map(self._known.__getitem__, names):
                if transcript.read_stamp != transcript.stamp or transcript.terms != text:
                    due.append((transcript, terms))
        self._read_all(due)

    def _terms(self, row: Conversation, first_run: float | None) -> Terms:
        opened = 0 if row.kind is Kind.ROOT else transcripts.opened_at(row, first_run)
        endpoint = next((url for url in row.account.variables.values() if "://" in url), None)
        is_provider = row.agent in self._app.agents.providers or row.agent not in registry.specs()
        return Terms(opened, endpoint, is_provider and endpoint is not None)

    def _read_all(self, due: Sequence[tuple[Transcript, Terms]]) -> None:
        if len(due) >= _WORTH_MENTIONING:
            self._app.progress(f"Reading {counted(len(due), 'transcript')}…")
        reported = time.monotonic()
        for start in range(0, len(due), _BATCH):
            if time.monotonic() - reported > 2:
                self._app.progress(f"Read {start:,} of {len(due):,}")
                reported = time.monotonic()
            with self._cache.changing():
                for transcript, terms in due[start : start + _BATCH]:
                    self._read(transcript, terms)

    def _read(self, transcript: Transcript, terms: Terms) -> None:
        name, origin, earlier = transcript.name, transcript.origin, None
        assert origin is not None
        if transcript.terms == repr(terms) and (bookmark := self._cache.bookmark(transcript)):
            earlier = Reading([], transcript.standing, bookmark)
        try:
            reading = self._listed[name].agent.meter.read(name, origin, earlier)
        except Exception as error:  # the next report tries it again
            self._warn(name, error)
            return
        since = max(origin.began, terms.opened)
        own = _once_each(reply for reply in reading.replies if reply.time >= since)
        priced = [prices.priced(one, terms.endpoint, only_there=terms.is_provider) for one in own]
        standing = reading.standing
        if standing.context and standing.model:
            standing = standing._replace(usual_window=prices.context_window(standing.model))
        read = transcript._replace(
            read_stamp=transcript.stamp, terms=repr(terms), standing=standing
        )
        self._cache.put_replies(
            read, priced, since, reading.bookmark, is_addition=reading.is_addition
        )
        self._known[name] = read

    def _warn(self, name: str, error: Exception) -> None:
        if not isinstance(error, FileNotFoundError):  # which was cleaned out meanwhile
            self._app.warn(f"Could not count the tokens in {paths.short(name)}: {error}")


def _once_each(replies: Iterable[Reply]) -> Iterable[Reply]:
    """The fullest record of each, with the time of the first."""
    found: dict[str, Reply] = {}
    for reply in replies:
        counts = (*reply.usage[1:], reply.long_cache_write, reply.searches)
        if min(counts) < 0 or max(counts) > _MOST_TOKENS:
            continue
        first = found.setdefault(reply.key, reply)
        if reply is not first and reply.usage.output >= first.usage.output:
            found[reply.key] = reply._replace(time=first.time)
    return found.values()
