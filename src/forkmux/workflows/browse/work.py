"""What the screens tell of a fork's work, where no command tells the same."""

import os
from contextlib import AbstractContextManager

from forkmux.core import App
from forkmux.core.conversations import ConversationState, transcripts
from forkmux.core.runs import opening
from forkmux.core.worktrees import checking, merging
from forkmux.core.worktrees.checkouts import Checkouts, checkouts_of
from forkmux.model import NamedTuple
from forkmux.model.changes import Change
from forkmux.model.conversation import Conversation
from forkmux.model.turns import Turn
from forkmux.system.git import diffs

_END_OF_LOG = 200_000  # bytes


class Summary(NamedTuple):
    repository: str  # its common git folder
    files: tuple[Change, ...]
    check: checking.Known | None


def summary(app: App, fork: Conversation) -> Summary:
    with looking(app):
        checkouts = checkouts_of(app, fork)
        commit = merging.fork_now(app, checkouts.fork)
        files = diffs.changes(checkouts.fork, merging.merge_base_of(checkouts, commit), commit)
        check = checking.known(app, checkouts, commit)
    return Summary(str(checkouts.fork.common), tuple(files), check)


def looking(app: App) -> AbstractContextManager[bool]:
    """A deletion takes it too, or it would find a screen's own git at work in the worktree."""
    return app.lock("looking")


def checkouts_for(app: App, conversation: Conversation) -> Checkouts:
    """Its own worktree, or the one that it shares."""
    return checkouts_of(app, opening.worktree_owner(app, conversation) or conversation)


def turns_since_landing(app: App, state: ConversationState) -> list[Turn]:
    fork, turns = state.conversation, transcripts.turns_if_readable(app, state)
    own = turns[transcripts.count_inherited(app, fork, turns) :]
    return own[fork.landing.turns if fork.landing else 0 :]


def end_of_log(path: str) -> str:
    with open(path, "rb") as file:
        file.seek(max(os.path.getsize(path) - _END_OF_LOG, 0))
        return file.read().decode(errors="replace")
