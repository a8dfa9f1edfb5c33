"""Finding a conversation among all that the agents have stored, tracked or not."""

import os
from collections.abc import Callable
from functools import cache
from itertools import islice

from forkmux.agents import Handle, registry
from forkmux.core import App
from forkmux.core.conversations import ConversationState, Snapshot, tracking
from forkmux.core.conversations.state import closed
from forkmux.model import NamedTuple, UsageError, few, passages
from forkmux.model.conversation import Conversation, Tree
from forkmux.model.passages import Match, Query
from forkmux.store import search_index
from forkmux.store.search_index import Index
from forkmux.workflows.browse import indexing, inherited
from forkmux.workflows.browse.indexing import Listed

_LONGEST_QUERY = 1000


class Hit(NamedTuple):
    conversation: Conversation
    tracked: bool
    handle: Handle
    title: str  # the start of its first prompt
    turns: int
    modified: float
    match: Match | None  # None in a list of past conversations

    @property
    def ref(self) -> str:
        return self.conversation.name if self.tracked else self.handle.id


def search(
    app: App,
    words: str,
    *,
    agent: str | None = None,
    folder: str | None = None,
    limit: int = 20,
    with_inherited: bool = False,
    among: Callable[[Conversation], bool] | None = None,
) -> list[Hit]:
    """The best first. `folder` includes those inside it, and `agent` its providers.

    `with_inherited` lists a fork even for a passage that it has from its parent.
    """
    if len(words) > _LONGEST_QUERY:
        raise UsageError(f"The query is over {_LONGEST_QUERY:,} characters.", "Use a few words.")
    query = passages.query(words)
    if not any(query):
        raise UsageError("There is nothing to search for.", "Give a word or two.")
    if agent and agent not in registry.specs() and agent not in app.agents.providers:
        raise UsageError(f"There is no agent {agent!r}.", f"Use {', '.join(app.agents.names())}.")
    real = cache(lambda path: os.path.join(os.path.realpath(path), ""))

    def is_wanted(listed: Listed) -> bool:
        inside = not folder or real(listed.stored.handle.cwd).startswith(real(folder))
        if not inside or (agent and agent not in listed.agent_names):
            return False
        return among is None or among(_conversation(listed))

    if left_out := not_searched(app, among):
        app.notice(left_out)
    return _look_up(app, is_wanted, query, limit, with_inherited=with_inherited)


def not_searched(app: App, among: Callable[[Conversation], bool] | None = None) -> str | None:
    """A sentence, if there are forks on hosts."""
    forks = app.conversations.on_hosts() if app.config.hosts else []
    hosts = sorted({fork.host or "" for fork in forks if among is None or among(fork)})
    return f"The forks on {few(hosts)} are not searched." if hosts else None


def past(app: App, folder: str) -> list[Hit]:
    """The conversations that any agent has had in this very folder, the latest first."""
    real = cache(os.path.realpath)
    return _look_up(app, lambda listed: real(listed.stored.handle.cwd) == real(folder), None, None)


def state_of(app: App, hit: Hit, snapshot: Snapshot | None = None) -> ConversationState:
    """The hit as it is now, to resume or to fork."""
    state = (snapshot or Snapshot(app)).of(hit.conversation)
    return state if hit.tracked or state.is_open else closed(app, hit.conversation, tracked=False)


def _look_up(
    app: App,
    is_wanted: Callable[[Listed], bool],
    query: Query | None,
    limit: int | None,
    *,
    with_inherited: bool = True,
) -> list[Hit]:
    with app.lock("search"):
        tree = Tree([] if with_inherited else app.conversations.all())
        return search_index.using(lambda index: _hits(app, index, is_wanted, query, limit, tree))


def _hits(
    app: App,
    index: Index,
    wants: Callable[[Listed], bool],
    query: Query | None,
    limit: int | None,
    tree: Tree,
) -> list[Hit]:
    """A passage is shown once among the relatives in `tree`."""
    entries = index.entries()
    listed = indexing.listing(app, index, entries)
    wanted = {key: one for key, one in listed.items() if wants(one)}
    above = inherited.ancestors(tree, listed, wanted)
    needed = wanted | {key: listed[key] for keys in above.values() for key in keys}
    indexing.refresh(app, index, entries, needed)
    ranks = index.ranks(query) if query else dict.fromkeys(wanted, 0.0)
    keys = [key for key in ranks if key in wanted and entries[key].turns]
    keys.sort(key=lambda key: (ranks[key], -wanted[key].stored.modified))
    hits = []
    found = inherited.matches(index, query, keys, above) if query else ((k, None) for k in keys)
    for key, match in islice(found, limit):
        _, (handle, modified, _), row = wanted[key]
        conversation = _conversation(wanted[key])
        title, turns = entries[key].title, entries[key].turns
        hits.append(Hit(conversation, bool(row), handle, title, turns, modified, match))
    return hits


def _conversation(listed: Listed) -> Conversation:
    agent, stored, row = listed
    return row or tracking.stored_untracked(agent, stored.handle)
