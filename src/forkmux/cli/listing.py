"""Conversations as lines of text."""

from collections.abc import Sequence

from forkmux.cli import output
from forkmux.model.conversation import Delivery, Status
from forkmux.model.text import one_line
from forkmux.system import paths
from forkmux.workflows.app import App
from forkmux.workflows.conflicts import has_conflict
from forkmux.workflows.view import View

STATUS_STYLES = {
    Status.BUSY: "cyan",
    Status.WAITING: "yellow",
    Status.IDLE: "green",
    Status.FAILED: "red",
    Status.CLOSED: "dim",
    Status.UNKNOWN: "dim",
}


def table(rows: Sequence[tuple[str, View]]) -> None:
    """Each row is a conversation with the tree's guide lines to draw before it."""
    folders = {
        cwd: one_line(paths.short(cwd), 300) for cwd in {v.conversation.cwd for _, v in rows}
    }
    output.table(
        ["NAME", "AGENT", "STATUS", "PANE", "FOLDER"],
        [
            [
                f"{guide}{'●' if view.is_open else '○'} {view.name}",
                view.conversation.agent,
                _status(view),
                view.pane.id if view.pane else "",
                folders[view.conversation.cwd],
            ]
            for guide, view in rows
        ],
    )


def _status(view: View) -> output.Cell:
    if has_conflict(view.conversation):
        return f"{view.status}, conflict", "red"
    return view.status, STATUS_STYLES[view.status]


def undelivered(app: App) -> None:
    for message in app.messages.undelivered():
        if conversation := app.conversations.get(message.conversation):
            state = "is queued for" if message.state is Delivery.QUEUED else "did not reach"
            output.notice(
                f"A message {state} {conversation.name}: “{one_line(message.text, 40)}”. "
                f"See `forkmux send {conversation.name} --pending`."
            )
