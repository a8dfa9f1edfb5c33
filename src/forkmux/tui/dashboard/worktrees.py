"""The dashboard's actions on a fork's files."""

from forkmux.api import reviewing
from forkmux.model import ForkmuxError
from forkmux.model.changes import stat, summary
from forkmux.present.work import sync_summary, sync_warnings, work_warnings
from forkmux.tui.compare import Comparison
from forkmux.tui.dashboard import screen, tabs
from forkmux.tui.dialogs import Reader


async def diff(dashboard: screen.Dashboard) -> None:
    fork = dashboard.conversation()
    doing = f"Reading the work of {fork.name}"
    lines = await dashboard.perform(doing, lambda app: tabs.diff(app, fork))
    dashboard.push_screen(Reader(f"The work of {fork.name}", lines))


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
    fork = dashboard.conversation()
    work = await dashboard.perform(
        "Looking", lambda a: reviewing.diff(fork.id, patch=False, call=a)
    )
    if not work.files:
        dashboard.say(f"{fork.name} has no work that its parent lacks.", "yellow")
        return
    question = f"Apply the work of {fork.name} ({summary(work.files)}) to its parent?"
    if await dashboard.confirm(question, [*work_warnings(work), *stat(work.files)]):
        applied = await dashboard.perform(
            f"Applying {fork.name}", lambda a: reviewing.apply(fork.id, timeout=None, call=a)
        )
        dashboard.say(f"Applied {summary(applied.files)}. {dashboard.key('undo')} undoes it.")


async def compare(dashboard: screen.Dashboard) -> None:
    entrant = dashboard.conversation()
    if entrant.race is None:
        raise ForkmuxError(f"{entrant.name} is not in a race.", "`forkmux race` starts one.")
    if outcome := await dashboard.push_screen_wait(Comparison(entrant.race)):
        dashboard.say(outcome)
