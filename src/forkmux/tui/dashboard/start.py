"""The dashboard's actions that start an agent."""

from forkmux.model.conversation import Conversation
from forkmux.tui import fork_dialog
from forkmux.tui.dashboard.screen import Dashboard
from forkmux.tui.fork_form import Verb


async def fork(dashboard: Dashboard) -> None:
    await _start(dashboard, Verb.FORK, dashboard.conversation())


async def child(dashboard: Dashboard) -> None:
    await _start(dashboard, Verb.CHILD, dashboard.conversation())


async def branch(dashboard: Dashboard) -> None:
    await _start(dashboard, Verb.BRANCH, dashboard.conversation())


async def race(dashboard: Dashboard) -> None:
    await _start(dashboard, Verb.RACE, dashboard.conversation())


async def new_agent(dashboard: Dashboard) -> None:
    await _start(dashboard, Verb.NEW, None)


async def _start(dashboard: Dashboard, verb: Verb, parent: Conversation | None) -> None:
    folder = dashboard.project_folder()
    if opened := await fork_dialog.ask_and_fork(dashboard, parent, verb=verb, folder=folder):
        dashboard.select(opened.first.id)
