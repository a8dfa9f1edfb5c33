"""Whether a sync has left a conflict in a fork, found cheaply enough for a list or a screen."""

from pathlib import Path

from forkmux.model.conversation import Conversation


def has_conflict(conversation: Conversation) -> bool:
    if conversation.worktree is None:
        return False
    from forkmux.system.git import checkout

    if not (checkout.git_folder(conversation.worktree.path) / "MERGE_HEAD").exists():
        return False
    from forkmux.system.git import merges  # which is slow to import

    return merges.has_open_conflict(Path(conversation.worktree.path))
