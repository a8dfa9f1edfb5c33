"""The dashboard's actions on a workspace and its tmux session."""

from functools import partial

from forkmux.core import App
from forkmux.model import ForkmuxError
from forkmux.present.listing import short_path
from forkmux.tui.dashboard.screen import Dashboard
from forkmux.tui.forms import Field, Form, Values
from forkmux.workflows.browse import actions
from forkmux.workflows.browse.entry import Entry
from forkmux.workflows.workspaces import workspaces
from forkmux.workflows.workspaces.workspaces import Kind, Row


async def start(dashboard: Dashboard) -> None:
    entry = dashboard.entry()
    if entry.is_open and not _is_in_doubt(entry):
        dashboard.say(f"{entry.name} is running already.", "yellow")
        return
    await dashboard.perform(f"Starting {entry.name}", lambda app: actions.start(app, entry))
    dashboard.say(f"Started {entry.name}.")


async def stop(dashboard: Dashboard) -> None:
    entry = dashboard.entry()
    if not entry.is_open and not _is_in_doubt(entry):
        dashboard.say(f"{entry.name} is not running.", "yellow")
        return
    if row := entry.workspace:
        inside = {pane.id for pane in dashboard.sample.panes_in(row.session)}
        # One on a host only loses the window that shows it.
        here = (state for state in dashboard.sample.states.values() if not state.remote)
        states = [state for state in here if state.pane and state.pane.id in inside]
        lines = [f"{state.name} ({state.conversation.agent}, {state.status})" for state in states]
        if dashboard.own_pane in inside:
            lines.append("This dashboard runs in it too.")
        question = f"Stop the tmux session of {entry.name}, with all that runs in it?"
    else:
        name = f"{entry.name} on {entry.on_host.host}" if entry.on_host else entry.name
        status = "" if _is_in_doubt(entry) else f", which is {entry.status}"
        question, lines = f"Stop {name}{status}?", ["Its history stays."]
    if await dashboard.confirm(question, lines):
        await dashboard.perform(f"Stopping {entry.name}", lambda app: actions.stop(app, entry))
        dashboard.say(f"Stopped {entry.name}.")


def _is_in_doubt(entry: Entry) -> bool:
    return entry.on_host is not None and not entry.on_host.is_current


async def new(dashboard: Dashboard) -> None:
    await _register(dashboard, "New workspace", Row("", Kind.CANDIDATE, dashboard.origin.call.cwd))


async def save(dashboard: Dashboard) -> None:
    entry = dashboard.entry()
    actions.require_here(entry.conversation, "saved as a workspace")
    row = entry.workspace or Row(entry.name, Kind.SESSION, entry.folder)
    if entry.conversation and not row.is_registered:
        row = row._replace(folder=entry.folder, command=entry.conversation.agent)
    await _register(dashboard, f"{'Change' if row.is_registered else 'Save'} {row.name}", row)


async def drop(dashboard: Dashboard) -> None:
    entry = dashboard.entry()
    if not (entry.workspace and entry.workspace.is_registered):
        raise ForkmuxError(
            f"{entry.name} is not a registered workspace, so there is nothing to drop.",
            f"{dashboard.key('delete')} deletes a fork.",
        )
    name = entry.workspace.name
    if await dashboard.confirm(f"Drop {name}?", ["Its folder and its tmux session stay."]):
        await dashboard.perform("Dropping", lambda app: workspaces.remove(app, name))
        dashboard.say(f"Dropped {name}.")


async def snapshot(dashboard: Dashboard) -> None:
    entry = dashboard.entry()
    if entry.on_host and entry.conversation:
        on_host = partial(actions.save_pane_on_host, fork=entry.conversation)
        path = await dashboard.perform("Saving", on_host)
    elif pane := entry.pane(dashboard.sample):
        path = await dashboard.perform("Saving", lambda app: actions.save_pane(pane, entry.name))
    else:
        raise ForkmuxError(f"{entry.name} has no pane to save.", "Start it first.")
    dashboard.say(f"Saved {short_path(path)}")


async def _register(dashboard: Dashboard, title: str, row: Row) -> None:
    fields = [
        Field("Name", row.name, "default: the folder's"),
        Field("Folder", short_path(row.folder)),
        Field("Command", row.command or "", f"default: {dashboard.config.default_agent}"),
        Field("Description", row.description, "optional"),
        Field("Aliases", ", ".join(row.aliases), "optional; with commas between them"),
    ]

    def act(values: Values, app: App) -> Row:
        name, folder, command, description, aliases = (text.strip() for text in values.values())
        others = tuple(filter(None, map(str.strip, aliases.split(","))))
        return workspaces.save(app, row, Row(name, row.kind, folder, command, description, others))

    if saved := await Form(title, "save", "Saving", fields).fill(dashboard, act):
        dashboard.say(f"Saved {saved.name}.")
        dashboard.select(f"/{saved.name}")
