"""The dashboard's actions on a fork's files."""

from forkmux.core.conversations.resolve import resolve
from forkmux.core.worktrees.changes import stat, summary, work_of
from forkmux.model.errors import ForkmuxError
from forkmux.present.work import sync_summary, sync_warnings, work_warnings
from forkmux.tui.dashboard import tabs
from forkmux.tui.dashboard.screen import Dashboard
from forkmux.tui.dialogs import Reader
from forkmux.workflows.review.apply import apply as apply_work
from forkmux.workflows.review.sync import sync as sync_work


async def diff(dashboard: Dashboard) -> None:
    fork = dashboard.conversation()
    doing = f"Reading the work of {fork.name}"
    lines = await dashboard.perform(doing, lambda app: tabs.diff(app, fork))
    dashboard.push_screen(Reader(f"The work of {fork.name}", lines))


async def sync(dashboard: Dashboard) -> None:
    fork = dashboard.conversation()
    doing = f"Syncing {fork.name}"
    synced = await dashboard.perform(doing, lambda app: sync_work(app, resolve(app, fork.id)))
    news, warnings = f"Synced {fork.name}: {sync_summary(synced)}.", sync_warnings(synced)
    if synced.conflicts:
        title = f"Synced {fork.name}, with conflicts that it has been asked to resolve."
        await dashboard.inform(title, [*synced.conflicts, *warnings], "yellow")
    elif warnings:
        await dashboard.inform(news, warnings)
    else:
        dashboard.say(news if synced.note else f"{fork.name} is up to date.")


async def apply(dashboard: Dashboard) -> None:
    fork = dashboard.conversation()
    work = await dashboard.perform("Looking", lambda app: work_of(app, fork))
    if not work.files:
        dashboard.say(f"{fork.name} has no work that its parent lacks.", "yellow")
        return
    question = f"Apply the work of {fork.name} ({summary(work.files)}) to its parent?"
    if await dashboard.confirm(question, [*work_warnings(work), *stat(work.files)]):
        applied = await dashboard.perform(f"Applying {fork.name}", lambda a: apply_work(a, fork))
        dashboard.say(f"Applied {summary(applied.files)}. {dashboard.key('undo')} undoes it.")


async def compare(dashboard: Dashboard) -> None:
    from forkmux.tui.compare import Comparison

    entrant = dashboard.conversation()
    if entrant.race is None:
        raise ForkmuxError(f"{entrant.name} is not in a race.", "`forkmux race` starts one.")
    if outcome := await dashboard.push_screen_wait(Comparison(entrant.race)):
        dashboard.say(outcome)
