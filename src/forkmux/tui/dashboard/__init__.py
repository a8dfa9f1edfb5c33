"""Every agent on one screen. Its columns are in columns.py, and its keys in commands.py."""

import importlib
from collections.abc import Awaitable

from forkmux.core import App, Call
from forkmux.tui.dashboard.commands import COMMANDS
from forkmux.tui.dashboard.screen import Dashboard


def show(app: App | None = None, *, in_popup: bool = False) -> None:
    """In a tmux popup, going to a conversation closes it."""
    Dashboard(app or App(Call.current()), _run_action, in_popup=in_popup).run()


def _run_action(dashboard: Dashboard, action: str) -> Awaitable[None]:
    # Imported now, so that the first frame waits for no workflow that it does not use.
    module = importlib.import_module(f"{__name__}.{COMMANDS[action].group}")
    flow: Awaitable[None] = getattr(module, action)(dashboard)
    return flow
