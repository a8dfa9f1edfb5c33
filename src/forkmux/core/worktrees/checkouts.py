"""A fork's worktree together with its parent's checkout."""

import shlex
from contextlib import AbstractContextManager
from pathlib import Path

from forkmux.core import App
from forkmux.core.conversations import successors, tracking
from forkmux.model import ForkmuxError, NamedTuple, few
from forkmux.model.conversation import Conversation, Worktree, command
from forkmux.system import paths
from forkmux.system.git import Git, checkout, worktrees


class Checkouts(NamedTuple):
    conversation: Conversation
    worktree: Worktree
    fork: Git
    parent: Git

    @property
    def markers(self) -> str:
        """The parent's name in conflict markers. No file has it for any other reason."""
        return f"parent-of-{self.worktree.first_owner}"

    def command(self, verb: str) -> str:
        return command(verb, self.conversation)


def checkouts_of(app: App, conversation: Conversation, *, pull: bool = True) -> Checkouts:
    """Raises, with the way out, unless both checkouts are where they should be.

    With `pull`, the mirror of a fork on a host is brought up to date. `exclusive` does that too.
    """
    tracking.require_made(app, conversation)
    worktree = conversation.worktree
    if worktree is None:
        raise _no_worktree(app, conversation)
    fork = checkout.at(worktree.path, app.environ)
    parent = parent_checkout(app, conversation, fork)
    if conversation.host and parent and not fork and app.conversations.get(conversation.id):
        from forkmux.core.worktrees import mirrors

        mirrors.make_again(app, parent, worktree)
        fork = checkout.at(worktree.path, app.environ)
    if fork is None or parent is None or fork.common != parent.common:
        if app.conversations.get(conversation.id) is None:  # while a screen was showing it
            raise tracking.deleted(conversation.name)
        raise _astray(conversation, worktree, parent)
    if not fork.resolve(worktree.base):
        cause = f"The ref {worktree.base}, which marks where {conversation.name} began, is gone."
        hint = f"Point it at that commit of {worktree.branch} with `git update-ref`."
        raise ForkmuxError(cause, hint)
    if not worktrees.is_adopted(fork):  # the user has added it again by hand
        worktrees.adopt(fork)
    if conversation.host and pull:
        from forkmux.core.worktrees import pulling

        pulling.pull_if_possible(app, conversation, fork, parent)
    return Checkouts(conversation, worktree._replace(origin=str(parent.top)), fork, parent)


def parent_checkout(app: App, conversation: Conversation, fork: Git | None) -> Git | None:
    """Follows a repository that was moved, once `git worktree repair` has told the worktree."""
    assert conversation.worktree is not None
    parent = checkout.at(conversation.worktree.origin, app.environ)
    if parent is None and fork and worktrees.is_from_main(fork):
        parent = checkout.at(next(iter(fork.checkouts())), app.environ)
        if parent:
            moved = conversation.worktree._replace(origin=str(parent.top))
            app.conversations.update(conversation.id, worktree=moved)
    return parent


def _no_worktree(app: App, conversation: Conversation) -> ForkmuxError:
    everyone = app.conversations.all()
    forks = [c.name for c in everyone if c.parent == conversation.id and c.worktree]
    afresh = [
        c.name
        for c in everyone
        if not c.parent and c.worktree and c.worktree.origin == conversation.cwd
    ]
    heir = successors.in_place_of(app, conversation)
    if heir.worktree:
        hint = f"Its worktree has been handed to {heir.name}. Name that one."
    elif forks:
        hint = f"Name one of its forks: {few(forks)}."
    elif conversation.parent:
        back = command("return", conversation)
        hint = f"Its edits are there already. `{back}` brings back what it concluded."
    elif afresh:
        hint = f"Name one that has: {few(afresh)}."
    else:
        hint = f"`{command('fork', conversation)}` makes a fork that has one."
    place = paths.short(conversation.cwd)
    return ForkmuxError(f"{conversation.name} has no worktree: it works in {place}.", hint)


def _astray(conversation: Conversation, worktree: Worktree, parent: Git | None) -> ForkmuxError:
    name, path, origin = conversation.name, shlex.quote(worktree.path), shlex.quote(worktree.origin)
    if parent is None:
        cause = f"{name} was forked from {worktree.origin}, which has been moved or deleted."
        hint = f"Move it back, or run `git worktree repair {path}` in its new place."
        return ForkmuxError(cause, hint)
    if not Path(worktree.path).exists():
        return ForkmuxError(
            f"The worktree of {name}, {worktree.path}, has been moved or deleted.",
            f"`git -C {origin} worktree add -f {path} {worktree.branch}` brings back what it had "
            f"committed. `{command('rm', conversation)}` forgets it.",
        )
    hint = f"Its files are untouched. Try `git -C {origin} worktree repair {path}`."
    return ForkmuxError(f"{worktree.path} is no longer a worktree of {worktree.origin}.", hint)


def fork_lock(app: App, conversation_id: str, *, wait: bool = True) -> AbstractContextManager[bool]:
    """Keeps a sync, an apply and a race's check from working on one fork's files at once."""
    return app.lock(f"files-{conversation_id}", wait=wait)
