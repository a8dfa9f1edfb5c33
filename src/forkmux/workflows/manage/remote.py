"""What deleting a fork on a host would take along."""

import os
from collections.abc import Sequence

from forkmux.core import App
from forkmux.core.hosts import connection, known, requests
from forkmux.core.worktrees import mirrors, pulling, removal
from forkmux.core.worktrees.removal import Losses
from forkmux.model import ForkmuxError
from forkmux.model.conversation import Conversation, Worktree
from forkmux.model.hosts import Unreachable
from forkmux.system.git import Git, checkout


def foresee(app: App, fork: Conversation) -> tuple[requests.Foreseen, Losses | None]:
    """Its work is pulled first, so that it is saved here too."""
    host, worktree = fork.host or "", fork.worktree
    found = worktree and _mirror_and_parent(app, worktree)
    try:
        there = connection.ask(app, host, requests.Foresee(fork.id), requests.Foreseen)
        if found:
            _pull(app, fork, *found)
    except (known.NoSuchHost, connection.Gone):
        there = requests.Foreseen()
    except Unreachable as error:
        error.cause += " Nothing was deleted."
        error.hint += f" If it is gone for good, run `forkmux host remove {host}` first."
        raise
    if worktree is None:
        return there, None
    return there, removal.losses(app, worktree)._replace(
        other_repositories=there.other_repositories,
        unwatched=there.unwatched,
        ignored=there.ignored,
        other_branch=there.other_branch,
        is_astray_there=there.is_astray,
    )


def copies(app: App, fork: Conversation, names: Sequence[str]) -> Sequence[str]:
    """Those of its ignored files that are still as it was given them. The host reads them all."""
    asked = requests.FindCopies(fork.id, tuple(names))
    return connection.ask(app, fork.host or "", asked, requests.Copies).names


def _mirror_and_parent(app: App, worktree: Worktree) -> tuple[Git, Git] | None:
    if (parent := checkout.at(worktree.origin, app.environ)) is None:
        return None
    if not os.path.exists(worktree.path):
        mirrors.make_again(app, parent, worktree)
    mirror = checkout.at(worktree.path, app.environ)
    return (mirror, parent) if mirror else None


def _pull(app: App, fork: Conversation, mirror: Git, parent: Git) -> None:
    try:
        pulling.pull(app, fork, mirror, parent, between_turns=False)
    except Unreachable:
        raise
    except connection.Gone as error:
        app.warn(f"{error.cause} What was last fetched of its work is saved here.")
    except ForkmuxError as error:  # a broken fork must still be possible to delete
        app.warn(f"{error.cause} So its latest work is saved only on {fork.host}.")
