"""What the screens tell of a fork's work, where no command tells the same."""

import os
from contextlib import AbstractContextManager, suppress

from forkmux.core import App
from forkmux.core.conversations import ConversationState, successors, transcripts
from forkmux.core.runs import opening
from forkmux.core.worktrees import checking, merging
from forkmux.core.worktrees.checkouts import Checkouts, checkouts_of
from forkmux.model.conversation import Conversation
from forkmux.model.turns import Turn
from forkmux.store import project_file
from forkmux.system.files import tail
from forkmux.system.git import diffs
from forkmux.system.git.checkout import git_folder
from forkmux.workflows.browse.entry import Summary, Verdict

_END_OF_LOG = 200_000  # bytes
_MOST_FILES = 30  # of a fork's changed files, that are watched


def summary(app: App, fork: Conversation) -> Summary:
    with looking(app):
        checkouts = checkouts_of(app, fork)
        commit = merging.fork_now(app, checkouts.fork)
        files = diffs.changes(checkouts.fork, merging.merge_base_of(checkouts, commit), commit)
        known = checking.known(app, checkouts, commit)
    check = Verdict(known.check.passed, known.is_stale, known.check.seconds) if known else None
    return Summary(str(checkouts.fork.common), tuple(files), check)


def telling_paths(fork: Conversation, known: Summary | None) -> list[str]:
    """A few paths that most changes to its work would touch.

    A commit, a merge and a check each replace a file in the worktree's own git folder.
    """
    assert fork.worktree is not None
    top = fork.worktree.path
    paths = {top, os.path.join(fork.worktree.origin, project_file.NAME)}
    with suppress(OSError):
        paths.add(str(git_folder(top)))
    if known:
        paths.add(os.path.join(known.repository, fork.worktree.base))  # which an apply moves
        changed = [os.path.join(top, file.path) for file in known.files[:_MOST_FILES]]
        paths |= {*changed, *map(os.path.dirname, changed)}
    return list(paths)


def looking(app: App) -> AbstractContextManager[bool]:
    """A deletion takes it too, or it would find a screen's own git at work in the worktree."""
    return app.lock("looking")


def checkouts_for(app: App, conversation: Conversation) -> Checkouts:
    """Its own worktree, or the one that it shares."""
    return checkouts_of(app, opening.worktree_owner(app, conversation) or conversation)


def turns_since_landing(app: App, state: ConversationState) -> list[Turn]:
    fork, turns = state.conversation, transcripts.turns_if_readable(app, state)
    own = successors.turns_of_work(app, fork, turns)
    return own[fork.landing.turns if fork.landing else 0 :]


def end_of_log(path: str) -> str:
    return tail(path, _END_OF_LOG).decode(errors="replace")
