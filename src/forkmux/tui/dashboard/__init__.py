"""Every workspace and agent on one screen."""

from forkmux.core.app import App
from forkmux.core.call import Call
from forkmux.tui.dashboard.board import Board


def show() -> None:
    Board(App(Call.current())).run()
