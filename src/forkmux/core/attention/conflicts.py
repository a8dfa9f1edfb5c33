"""A conflict that a sync has left in a fork's worktree."""

from forkmux.core import App
from forkmux.core.attention.summaries import DETAIL_WIDTH
from forkmux.core.worktrees.conflicts import has_conflict
from forkmux.model import ForkmuxError, few, one_line
from forkmux.model.attention import Attention, Reason
from forkmux.model.conversation import Conversation


class Conflicts:
    def __init__(self, app: App) -> None:
        self._app = app
        self._found: dict[str, Attention] = {}  # by worktree, so that git runs once for a merge

    def of(self, conversation: Conversation) -> Attention | None:
        if not (conversation.worktree and has_conflict(conversation)):
            return None
        try:
            return self._described(conversation.worktree.path)
        except FileNotFoundError:  # it was resolved meanwhile
            return None

    def _described(self, top: str) -> Attention:
        from forkmux.system.git import checkout

        since = (checkout.git_folder(top) / "MERGE_HEAD").stat().st_mtime
        if top not in self._found or self._found[top].since != since:
            try:
                git = checkout.at(top, self._app.environ)
                files = git.unmerged() if git else []
            except ForkmuxError:
                files = []
            detail = f"Conflict in {few(files, 5)}" if files else "Conflict markers are left"
            self._found[top] = Attention(Reason.CONFLICT, since, one_line(detail, DETAIL_WIDTH))
        return self._found[top]
