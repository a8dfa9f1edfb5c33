"""Bringing the search index up to date with every agent's store."""

import time
from collections.abc import Mapping

from forkmux.agents import Agent, Handle, base
from forkmux.core import App
from forkmux.core.conversations import stores
from forkmux.model import ForkmuxError, NamedTuple, NotFound, counted, one_line, passages
from forkmux.model.conversation import Conversation
from forkmux.model.secrets import mask_turns
from forkmux.store.search_index import Entry, Index

_BATCH = 50  # conversations between commits, so that Ctrl-C loses little
_WORTH_MENTIONING = 20


class Listed(NamedTuple):
    agent: Agent
    stored: base.Stored
    conversation: Conversation | None  # if forkmux tracks it

    @property
    def agent_names(self) -> tuple[str, str]:
        name = self.conversation.agent if self.conversation else self.agent.name
        return name, self.agent.spec.name


def listing(app: App, index: Index, entries: Mapping[str, Entry]) -> dict[str, Listed]:
    """Every stored conversation, by key. Those that are gone leave the index."""
    conversations = app.conversations.all()
    tracked = {conversation.agent_id: conversation for conversation in conversations}
    known = {entry.stamp: Handle(entry.agent_id, entry.cwd) for entry in entries.values()}
    found: dict[str, Listed] = {}
    unreadable = set()
    for agent in stores.everywhere(app, conversations):
        try:
            for stored in agent.history.stored(known):
                listed = Listed(agent, stored, tracked.get(stored.handle.id))
                found.setdefault(f"{agent.spec.name}/{stored.handle.id}", listed)
        except (ForkmuxError, OSError) as error:
            unreadable.add(agent.spec.name)
            app.warn(f"Left out the conversations of {agent.name}: {error}")
    missing = entries.keys() - found.keys()
    if gone := [key for key in missing if key.partition("/")[0] not in unreadable]:
        index.forget(gone)
    return found


def refresh(app: App, index: Index, entries: dict[str, Entry], found: Mapping[str, Listed]) -> None:
    """Read those that are new or have changed, into both `index` and `entries`."""
    stamps = {key: entry.stamp for key, entry in entries.items()}
    stale = [key for key, listed in found.items() if stamps.get(key) != listed.stored.stamp]
    if len(stale) >= _WORTH_MENTIONING or (stale and not entries):
        app.progress(f"Indexing {counted(len(stale), 'conversation')}…")
    reported = time.monotonic()
    for start in range(0, len(stale), _BATCH):
        if time.monotonic() - reported > 1:
            app.progress(f"Indexed {start:,} of {len(stale):,}")
            reported = time.monotonic()
        documents = [_document(app, key, found[key]) for key in stale[start : start + _BATCH]]
        index.put(documents)
        entries.update((entry.key, entry) for entry, _ in documents)


def _document(app: App, key: str, listed: Listed) -> tuple[Entry, str]:
    handle, _, stamp = listed.stored
    try:
        turns = listed.agent.history.turns(handle)
    except NotFound:
        turns = []
    except Exception as error:  # one odd transcript must not hide a thousand others
        app.warn(f"Could not read {listed.agent.name}'s conversation {handle.id}: {error}")
        turns, stamp = [], ""  # so that the next search tries again
    said = mask_turns([passages.searched(turn) for turn in turns]).turns
    title = one_line(next((turn.prompt for turn in said if turn.prompt), ""), 200)
    return Entry(key, stamp, handle.id, handle.cwd, title, len(said)), passages.document(said)
