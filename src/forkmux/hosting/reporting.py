"""Finding the forks that another machine has made here, and saying how they stand."""

import time
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import IO

from forkmux.core import App
from forkmux.core.attention import Tracker
from forkmux.core.conversations import ConversationState, Snapshot, successors
from forkmux.core.delivery import idle
from forkmux.core.hosts import requests
from forkmux.model import NamedTuple, NotFound
from forkmux.model.conversation import Conversation, Delivery
from forkmux.model.hosts.reports import Presence, Report
from forkmux.store.hosts import receipts


class WithFiles(NamedTuple):
    result: object
    files: list[IO[bytes]]


class Gone(NotFound):
    code = "gone"


def fork_of(app: App, key: str) -> Conversation:
    """A rewind or `on_limit` here may have put another in its place."""
    if (fork := app.conversations.get(key)) is None:
        raise Gone("That fork has been deleted there.", "`forkmux rm` forgets it here too.")
    return successors.in_place_of(app, fork)


def state_of(app: App, key: str) -> ConversationState:
    return Snapshot(app).of(fork_of(app, key))


def making(app: App, key: str, *, wait: bool = True) -> AbstractContextManager[bool]:
    """Held for as long as that fork is being made."""
    return app.lock(f"make-{key}", wait=wait)


def look(app: App, request: requests.Look) -> requests.Looked:
    return requests.Looked(tuple(key for key in request.doubtful if _rule_out(app, key)))


def _rule_out(app: App, key: str) -> bool:
    """Its request may still be on its way, and would then be refused."""
    with making(app, key, wait=False) as is_free:
        if not is_free or app.conversations.get(key):
            return False
        receipts.is_new(app.database, key)
        return True


def reports(app: App, ids: Sequence[str]) -> list[Report]:
    if not ids:
        return []
    now, snapshot, tracker = time.time(), Snapshot(app), Tracker(app, heeds_visits=False)
    return [_report(app, snapshot, tracker, key)._replace(made=now) for key in ids]


def _report(app: App, snapshot: Snapshot, tracker: Tracker, key: str) -> Report:
    if (row := app.conversations.get(key)) is None:
        return Report(key, Presence.GONE)
    if app.conversations.is_being_added(key):  # which may yet be rolled back
        return Report(key, Presence.BEING_MADE)
    state = snapshot.of(successors.in_place_of(app, row))
    fork, worktree = state.conversation, state.conversation.worktree
    return Report(
        id=key,
        presence=Presence.THERE,
        status=state.status,
        is_open=state.is_open,
        is_mid_turn=idle.mid_turn(app, state),
        agent_id=fork.agent_id,
        cwd=fork.cwd,
        worktree=worktree.path if worktree else "",
        branch=worktree.branch if worktree else "",
        port=fork.port,
        task=tracker.task_of(state),
        attention=tracker.of(state),
        last_active=state.pane.last_active if state.pane else None,
        undelivered=sum(m.state is not Delivery.ARRIVED for m in app.messages.to(fork.id)),
    )
