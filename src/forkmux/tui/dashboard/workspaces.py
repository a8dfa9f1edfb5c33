"""The dashboard's actions on a workspace and its tmux session."""

import os

from forkmux.core.app import App
from forkmux.core.runs import reviving, stopping
from forkmux.model import verbs
from forkmux.model.errors import ForkmuxError, UsageError
from forkmux.store.config import Workspace
from forkmux.system import paths
from forkmux.tui import flows, forms
from forkmux.tui.dashboard.board import Board
from forkmux.tui.forms import Field, Paper, Values
from forkmux.workflows.browse import overview, pane_snapshots
from forkmux.workflows.workspaces import sessions, workspaces
from forkmux.workflows.workspaces.workspaces import Kind, Row


async def start(board: Board) -> None:
    entry = board.entry()
    if entry.is_open:
        board.say(f"{entry.name} is running already.", "yellow")
        return

    def act(app: App) -> object:
        if entry.conversation:
            return reviving.revive(app, flows.finder(entry.conversation)(app))
        return sessions.start(app, entry.name)

    await board.perform(f"Starting {entry.name}", act)
    board.say(f"Started {entry.name}.")


async def stop(board: Board) -> None:
    entry, sight = board.entry(), board.sight
    if not entry.is_open or not sight:
        board.say(f"{entry.name} is not running.", "yellow")
        return
    if row := entry.workspace:
        inside = {pane.id for pane in sight.moment.panes if pane.session == row.session}
        states = [v for v in sight.moment.states.values() if v.pane and v.pane.id in inside]
        lines = [f"{state.name} ({state.conversation.agent}, {state.status})" for state in states]
        lines += ["This dashboard runs in it too."] * (board.origin.call.pane in inside)
        question = f"Stop the tmux session of {entry.name}, with all that runs in it?"
    else:
        question, lines = f"Stop {entry.name}, which is {entry.status}?", ["Its history stays."]

    def act(app: App) -> None:
        if entry.conversation and not entry.workspace:
            stopping.stop(app, flows.finder(entry.conversation)(app))
        else:
            sessions.stop(app, entry.name)

    if await board.confirm(question, lines):
        await board.perform(f"Stopping {entry.name}", act)
        board.say(f"Stopped {entry.name}.")


async def new(board: Board) -> None:
    await _register(board, "New workspace", Row("", Kind.CANDIDATE, os.getcwd()))


async def save(board: Board) -> None:
    entry = board.entry()
    row = entry.workspace or Row(entry.name, Kind.SESSION, entry.folder)
    if entry.conversation and not row.is_registered:
        row = row._replace(folder=entry.folder, command=entry.conversation.agent)
    await _register(board, f"{'Change' if row.is_registered else 'Save'} {row.name}", row)


async def drop(board: Board) -> None:
    entry = board.entry()
    if not (entry.workspace and entry.workspace.is_registered):
        raise ForkmuxError(
            f"{entry.name} is not a registered workspace, so there is nothing to drop.",
            f"{board.key('delete')} deletes a fork.",
        )
    if await board.confirm(f"Drop {entry.name}?", ["Its folder and its tmux session stay."]):
        await board.perform("Dropping", lambda app: workspaces.remove(app, entry.name))
        board.say(f"Dropped {entry.name}.")


async def snapshot(board: Board) -> None:
    entry = board.entry()
    pane = board.sight and overview.pane_of(entry, board.sight.moment)
    if not pane:
        raise ForkmuxError(f"{entry.name} has no pane to save.", "Start it first.")
    path = await board.perform("Saving", lambda app: pane_snapshots.save(pane, entry.name))
    board.say(f"Saved {paths.short(path)}")


async def _register(board: Board, title: str, row: Row) -> None:
    fields = [
        Field("Name", row.name, "default: the folder's"),
        Field("Folder", paths.short(row.folder)),
        Field("Command", row.command or "", f"default: {board.config.default_agent}"),
        Field("Description", row.description, "optional"),
        Field("Aliases", ", ".join(row.aliases), "optional; with commas between them"),
    ]

    def act(app: App, values: Values) -> Row:
        name, folder, command, description, aliases = (text.strip() for text in values.values())
        if not folder:
            raise UsageError("The folder is empty.", "Give the folder that it starts in.")
        name = name or os.path.basename(os.path.abspath(os.path.expanduser(folder)))
        others = tuple(filter(None, map(str.strip, aliases.split(","))))
        verbs.require_unreserved(name, *others)
        workspace = Workspace(folder, command or None, description, others)
        return workspaces.save(app, row, name, workspace)

    if saved := await forms.fill(board, Paper(title, "save", fields), "Saving", act):
        board.say(f"Saved {saved.name}.")
        board.select(f"/{saved.name}")
