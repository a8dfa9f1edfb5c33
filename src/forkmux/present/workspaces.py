"""Workspaces, and what was open before the tmux server ended."""

from forkmux.model import few, one_line
from forkmux.present import shapes
from forkmux.present.cells import Aside, Cell, Line, Table
from forkmux.store.config import Workspace
from forkmux.system import paths
from forkmux.workflows.workspaces.restore import Plan
from forkmux.workflows.workspaces.workspaces import Kind, Row

_STYLES = {"running": "green", "stopped": "", "candidate": "dim"}


def as_json(row: Row) -> dict[str, object]:
    return shapes.fields(row, "name kind folder command description aliases session state")


def settings_json(workspace: Workspace | Row) -> dict[str, object]:
    return shapes.fields(workspace, "folder command description aliases")


def registered(row: Row) -> str:
    return f"Registered {row.name}, in {paths.short(row.folder)}."


def table(rows: list[Row]) -> Line:
    if not rows:
        return Aside("There is no workspace yet. Add one with `forkmux workspace add NAME`.")
    return Table(["NAME", "STATE", "FOLDER", "COMMAND", "DESCRIPTION"], [_row(row) for row in rows])


def _row(row: Row) -> list[Cell]:
    name = f"{row.name} ({', '.join(row.aliases)})" if row.aliases else row.name
    state = f"{row.state}, not saved" if row.kind is Kind.SESSION else row.state
    about = [one_line(row.command or "", 30), one_line(row.description, 50)]
    return [name, (state, _STYLES[row.state]), paths.short(row.folder), *about]


def to_restore(plan: Plan) -> Line:
    rows = []
    for one in plan.conversations:
        row = one.state.conversation
        place = f"{one.run.place}, tied" if one.run.tied else one.run.place
        rows.append([row.name, row.agent, one.session, place, paths.short(row.cwd)])
    rows += [[w.name, "", w.name, "workspace", paths.short(w.folder)] for w in plan.workspaces]
    if not rows:
        return "There is nothing to restore."
    return Table(["NAME", "AGENT", "SESSION", "PLACE", "FOLDER"], rows, ends_in_path=True)


def doubts(plan: Plan) -> list[Line]:
    """What cannot be known about the agents that the user started."""
    names = [one.state.name for one in plan.conversations if one.sighting]
    if not names:
        return []
    text = f"forkmux last saw {few(names)} running, and cannot tell what you have quit since."
    return [Aside(f"{text} `forkmux restore --forget NAME` leaves one closed.")]
