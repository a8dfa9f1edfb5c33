"""Searching every agent's conversations."""

import os
from collections.abc import Callable

from forkmux.api.serving import Caller, serving
from forkmux.core.conversations import Snapshot
from forkmux.model import UsageError
from forkmux.model.conversation import Conversation
from forkmux.present import hits
from forkmux.workflows.browse import search as workflow


def search(
    words: str,
    *,
    agent: str | None = None,
    folder: str | None = None,
    limit: int = 20,
    call: Caller = None,
    _among: Callable[[Conversation], bool] | None = None,
) -> tuple[hits.Found, ...]:
    """The conversations that have all the words, the best first. `folder` includes those in it."""
    if limit < 1:
        raise UsageError("The limit must be 1 or more.", "Leave it out for the best 20.")
    with serving(call) as app:
        inside = folder and os.path.join(app.call.cwd, os.path.expanduser(folder))
        found = workflow.search(
            app, words, agent=agent, folder=inside, limit=limit, with_inherited=True, among=_among
        )
        snapshot = Snapshot(app)
        return tuple(hits.found(hit, workflow.state_of(app, hit, snapshot)) for hit in found)
