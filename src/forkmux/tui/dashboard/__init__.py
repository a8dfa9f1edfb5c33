"""Every workspace and agent on one screen. Its columns are in columns.py, its keys in keys.py."""

import importlib
from collections.abc import Awaitable

from forkmux.core import App, Call
from forkmux.tui.dashboard.keys import COMMANDS
from forkmux.tui.dashboard.screen import Dashboard


def show() -> None:
    Dashboard(App(Call.current()), _run_action).run()


def _run_action(dashboard: Dashboard, action: str) -> Awaitable[None]:
    # Imported now, so that the first frame waits for no workflow that it does not use.
    module = importlib.import_module(f"{__name__}.{COMMANDS[action].group}")
    flow: Awaitable[None] = getattr(module, action)(dashboard)
    return flow
