"""The dashboard's actions on a fork's files."""

from forkmux.api import reviewing
from forkmux.model import ForkmuxError
from forkmux.present.work import sync_summary, sync_warnings
from forkmux.tui import shipping
from forkmux.tui.compare import Comparison
from forkmux.tui.dashboard import screen


async def diff(dashboard: screen.Dashboard) -> None:
    await shipping.diff(dashboard, dashboard.conversation())


async def sync(dashboard: screen.Dashboard) -> None:
    fork = dashboard.conversation()
    doing = f"Syncing {fork.name}"
    synced = await dashboard.perform(doing, lambda a: reviewing.sync(fork.id, timeout=None, call=a))
    news, warnings = f"Synced {fork.name}: {sync_summary(synced)}.", sync_warnings(synced)
    if synced.conflicts:
        title = f"Synced {fork.name}, with conflicts that it has been asked to resolve."
        await dashboard.inform(title, [*synced.conflicts, *warnings], "yellow")
    elif warnings:
        await dashboard.inform(news, warnings)
    else:
        dashboard.say(news if synced.note else f"{fork.name} is up to date.")


async def apply(dashboard: screen.Dashboard) -> None:
    await shipping.apply(dashboard, dashboard.conversation(), dashboard.key("undo"))


async def compare(dashboard: screen.Dashboard) -> None:
    entrant = dashboard.conversation()
    if entrant.race is None:
        raise ForkmuxError(f"{entrant.name} is not in a race.", "`forkmux race` starts one.")
    if outcome := await dashboard.push_screen_wait(Comparison(entrant.race)):
        dashboard.say(outcome)
