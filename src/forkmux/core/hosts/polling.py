"""Asking several hosts side by side, so that one which is down holds up no other."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from forkmux.core import App
from forkmux.core.hosts import connection, known, requests, unanswered
from forkmux.model import ForkmuxError
from forkmux.model.conversation import Conversation
from forkmux.store.hosts.tables import RemoteForks

Reply = TypeVar("Reply")
_LONG = 60  # seconds


def ask_each(
    app: App, asked: Mapping[str, Any], reply: type[Reply], *, may_take_long: bool = False
) -> dict[str, Reply | ForkmuxError]:
    """By the host's name. With `may_take_long`, a host that has heard gets a minute more."""
    patience = app.config.host_timeout
    deadline = time.monotonic() + patience + (_LONG if may_take_long else 0)
    results: dict[str, Reply | ForkmuxError] = {}
    calls = {}
    for name, request in asked.items():
        try:
            host = known.learnt(app, name) or _not_met(name)
            calls[name] = connection.Call(app, host, request, reply, may_ask=False)
        except ForkmuxError as error:
            results[name] = error
    for name, call in calls.items():
        try:
            results[name] = call.result(patience=patience, deadline=deadline)
        except ForkmuxError as error:
            results[name] = error
    return results


def by_host(conversations: Iterable[Conversation]) -> dict[str, tuple[str, ...]]:
    """The ids of those that are on hosts."""
    found = defaultdict(list)
    for conversation in conversations:
        if conversation.host:
            found[conversation.host].append(conversation.id)
    return {host: tuple(ids) for host, ids in found.items()}


def look(app: App, conversations: Iterable[Conversation]) -> list[str]:
    """Bring their reports up to date. Returns the ids of those that a host has never made."""
    asked = {host: look_at(app, ids) for host, ids in by_host(conversations).items()}
    replies = ask_each(app, asked, requests.Looked)
    answered = ((asked[h], r) for h, r in replies.items() if isinstance(r, requests.Looked))
    return [key for request, reply in answered for key in request.doubtful if key in reply.unmade]


def look_at(app: App, ids: tuple[str, ...]) -> requests.Look:
    forks = filter(None, map(RemoteForks(app.database).get, ids))
    unconfirmed = (fork.id for fork in forks if fork.report is None)
    return requests.Look(ids, tuple(k for k in unconfirmed if not unanswered.is_awaited(app, k)))


def _not_met(name: str) -> known.Host:
    raise ForkmuxError(f"{name} has not been reached yet.", f"Run `forkmux host doctor {name}`.")
