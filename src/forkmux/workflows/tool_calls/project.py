"""The project that a caller works in: one repository with its worktrees, or else one folder."""

import os
from functools import cache
from pathlib import Path

from forkmux.core import App
from forkmux.model.conversation import Conversation
from forkmux.system.git import checkout


class Project:
    def __init__(self, app: App, folder: str) -> None:
        self._root_of = cache(_root_of)  # a search asks about thousands of conversations
        git = checkout.containing(folder, app.environ)
        tops = [git.top, *git.checkouts()] if git else [self._root_of(folder)]
        self._roots = {top.resolve() for top in tops}

    def has_folder(self, folder: str) -> bool:
        return self._root_of(folder) in self._roots

    def has(self, conversation: Conversation) -> bool:
        """A worktree that has been removed still counts, by the checkout that it came from."""
        worktree = conversation.worktree
        is_fork_of_it = worktree is not None and self.has_folder(worktree.origin)
        return is_fork_of_it or self.has_folder(conversation.cwd)


def _root_of(folder: str) -> Path:
    """The nearest checkout, so that a repository inside another is a project of its own."""
    path = Path(folder).resolve()
    return next((above for above in (path, *path.parents) if _is_checkout(above)), path)


def _is_checkout(folder: Path) -> bool:
    """As for git, an empty .git folder makes none."""
    return os.path.isfile(folder / ".git") or os.path.exists(folder / ".git/HEAD")
