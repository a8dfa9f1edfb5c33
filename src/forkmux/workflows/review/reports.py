"""Keeping RETURN.md from piling up. A fork that exists can always write its report again."""

from pathlib import Path

from forkmux.core import App
from forkmux.core.conversations import ConversationState
from forkmux.core.delivery import idle
from forkmux.core.worktrees import notes
from forkmux.model.conversation import Conversation


def clear_way(app: App, folder: Path, fork: Conversation, parent: ConversationState) -> None:
    """Delete this fork's earlier report, and those that the parent has had its turn to read."""
    may_be_reading = parent.is_open and idle.mid_turn(app, parent)
    for report in notes.reports(folder):
        is_unread = may_be_reading or notes.is_awaited(app, report)
        if notes.is_report_of(report, fork) or not is_unread:
            report.unlink(missing_ok=True)
