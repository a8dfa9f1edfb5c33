"""The dashboard's action for going back to an earlier turn."""

from forkmux.tui.dashboard.screen import Dashboard


async def timeline(dashboard: Dashboard) -> None:
    from forkmux.tui.timeline import open_timeline

    if went := await open_timeline(dashboard, dashboard.conversation()):
        dashboard.select(went.to.id)
