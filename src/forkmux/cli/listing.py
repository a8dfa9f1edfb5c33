"""Conversations as lines of text."""

from collections.abc import Sequence

from forkmux.cli import output
from forkmux.core.app import App
from forkmux.core.conversations.state import ConversationState
from forkmux.core.worktrees.conflicts import has_conflict
from forkmux.model.conversation import Delivery
from forkmux.model.text import one_line
from forkmux.present import cells
from forkmux.present.cells import STATUS_STYLES
from forkmux.system import paths


def table(rows: Sequence[tuple[str, ConversationState]]) -> None:
    """Each row is a conversation with the tree's guide lines to draw before it."""
    folders = {
        cwd: one_line(paths.short(cwd), 300) for cwd in {v.conversation.cwd for _, v in rows}
    }
    output.table(
        ["NAME", "AGENT", "STATUS", "PANE", "FOLDER"],
        [
            [
                f"{guide}{'●' if state.is_open else '○'} {state.name}",
                state.conversation.agent,
                _status(state),
                state.pane.id if state.pane else "",
                folders[state.conversation.cwd],
            ]
            for guide, state in rows
        ],
    )


def _status(state: ConversationState) -> cells.Cell:
    if has_conflict(state.conversation):
        return f"{state.status}, conflict", "red"
    return state.status, STATUS_STYLES[state.status]


def undelivered(app: App) -> None:
    for message in app.messages.undelivered():
        if conversation := app.conversations.get(message.conversation):
            state = "is queued for" if message.state is Delivery.QUEUED else "did not reach"
            output.notice(
                f"A message {state} {conversation.name}: “{one_line(message.text, 40)}”. "
                f"See `forkmux send {conversation.name} --pending`."
            )
