"""The dashboard's actions on a fork's files."""

from forkmux.core.worktrees import changes
from forkmux.model.errors import ForkmuxError
from forkmux.present.work import sync_summary, sync_warnings, work_warnings
from forkmux.tui import flows
from forkmux.tui.dashboard import pages
from forkmux.tui.dashboard.board import Board
from forkmux.tui.dialogs import Reader
from forkmux.workflows.review.apply import apply as apply_work
from forkmux.workflows.review.sync import sync as sync_work


async def diff(board: Board) -> None:
    fork = board.conversation()
    lines = await board.perform(f"Reading the work of {fork.name}", lambda a: pages.diff(a, fork))
    await board.push_screen_wait(Reader(f"The work of {fork.name}", lines))


async def sync(board: Board) -> None:
    fork = board.conversation()
    find = flows.finder(fork)
    synced = await board.perform(f"Syncing {fork.name}", lambda app: sync_work(app, find(app)))
    if synced.conflicts:
        title = f"Synced {fork.name}, with conflicts that it has been asked to resolve."
        await board.inform(title, [*synced.conflicts, *sync_warnings(synced)], "yellow")
    elif sync_warnings(synced):
        await board.inform(f"Synced {fork.name}: {sync_summary(synced)}.", sync_warnings(synced))
    else:
        news = f"Synced {fork.name}: {sync_summary(synced)}."
        board.say(news if synced.note else f"{fork.name} is up to date.")


async def apply(board: Board) -> None:
    fork = board.conversation()
    work = await board.perform("Looking", lambda app: changes.work_of(app, fork))
    if not work.files:
        board.say(f"{fork.name} has no work that its parent lacks.", "yellow")
        return
    question = f"Apply the work of {fork.name} ({changes.summary(work.files)}) to its parent?"
    if await board.confirm(question, [*work_warnings(work), *changes.stat(work.files)]):
        applied = await board.perform(f"Applying {fork.name}", lambda app: apply_work(app, fork))
        board.say(f"Applied {changes.summary(applied.files)}. {board.key('undo')} undoes it.")


async def compare(board: Board) -> None:
    from forkmux.tui.compare import Comparison

    entrant = board.conversation()
    if entrant.race is None:
        raise ForkmuxError(f"{entrant.name} is not in a race.", "`forkmux race` starts one.")
    if outcome := await board.push_screen_wait(Comparison(entrant.race)):
        board.say(outcome)
