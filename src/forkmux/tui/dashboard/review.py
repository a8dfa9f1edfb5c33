"""The dashboard's actions for judging a fork's work."""

from forkmux.api import reviewing, working
from forkmux.model import ForkmuxError
from forkmux.present.work import sync_summary, sync_warnings
from forkmux.tui import shipping
from forkmux.tui.dashboard.screen import Dashboard


async def review(dashboard: Dashboard) -> None:
    from forkmux.tui.review import open_review

    conversation = dashboard.conversation()
    dashboard.begin(dashboard.mark_seen(conversation))
    await open_review(dashboard, conversation)


async def diff(dashboard: Dashboard) -> None:
    await shipping.diff(dashboard, dashboard.conversation())


async def check(dashboard: Dashboard) -> None:
    await shipping.check(dashboard, dashboard.conversation())


async def check_log(dashboard: Dashboard) -> None:
    await shipping.check_log(dashboard, dashboard.conversation())


async def dev(dashboard: Dashboard) -> None:
    fork = dashboard.conversation()
    doing = f"Starting the server of {fork.name}"
    server = await dashboard.perform(doing, lambda app: working.start_server(app, fork.id))
    serves = f"The server of {server.fork.name}"
    if server.is_listening:
        dashboard.say(f"{serves} is at {server.url}. It ends with the fork.")
    else:
        hint = "If it has chosen another port, have `dev` use $FORKMUX_PORT."
        title = f"{serves} runs, but nothing answers at {server.url} yet."
        await dashboard.inform(title, [hint], "yellow")


async def sync(dashboard: Dashboard) -> None:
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


async def compare(dashboard: Dashboard) -> None:
    from forkmux.tui.compare import Comparison

    entrant = dashboard.conversation()
    if entrant.race is None:
        raise ForkmuxError(
            f"{entrant.name} is not in a race.", f"{dashboard.key('race')} starts one."
        )
    if outcome := await dashboard.push_screen_wait(Comparison(entrant.race)):
        dashboard.say(outcome)
