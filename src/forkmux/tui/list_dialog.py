"""A dialog with rows to choose from."""

from typing import Generic

from textual.widgets import Static

from forkmux.tui.dialogs import Dialog, Result
from forkmux.tui.program import Program
from forkmux.tui.scrolling import Item, Pager, Rows


class ListDialog(Dialog[Result], Generic[Item, Result]):
    app: Program

    def __init__(self, rows: Rows[Item], classes: str = "large") -> None:
        super().__init__(classes=classes)
        self.rows = rows
        self.details = Pager(classes="panel details")  # of the row under the cursor
        self.status = Static(classes="status")

    def action_move(self, way: str) -> None:
        self.rows.move(way)

    def action_with_row(self, method: str) -> None:
        """Begin the coroutine `method` with the row under the cursor, if there is one."""
        if item := self.rows.current:
            self.app.begin(getattr(self, method)(item))
