"""Name a folder, with a start command and a tmux session.

`forkmux NAME` attaches to a workspace, and starts it if need be. The command is
run by sh, as written.

examples:
  forkmux workspace add api ~/projects/api --command codex --alias a
  forkmux workspace list
"""

import argparse

from forkmux.cli import output
from forkmux.cli.parser import add_actions
from forkmux.core.app import App
from forkmux.model import verbs
from forkmux.model.text import one_line
from forkmux.present import cells
from forkmux.store.config import Workspace
from forkmux.system import paths
from forkmux.workflows.workspaces import workspaces
from forkmux.workflows.workspaces.workspaces import Row

_STYLES = {"running": "green", "stopped": "", "candidate": "dim"}


def configure(parser: argparse.ArgumentParser) -> None:
    actions = add_actions(parser, _add, _list, _start, _remove)
    for action in ("add", "start", "remove"):
        actions[action].add_argument("name", metavar="NAME")
    _configure_add(actions["add"])


def _configure_add(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        metavar="FOLDER",
        nargs="?",
        help="default: that of the session or candidate called NAME, else this one",
    )
    parser.add_argument("--command", metavar="CMD", help="default: your `default_agent`")
    parser.add_argument("--description", metavar="TEXT")
    parser.add_argument("--alias", action="append", metavar="NAME", help="may be repeated")
    parser.add_argument("--replace", action="store_true", help="change one that exists")


def run(args: argparse.Namespace, app: App) -> None:
    args.action(args, app)


def _add(args: argparse.Namespace, app: App) -> None:
    """Register a workspace."""
    verbs.require_unreserved(args.name, *(args.alias or ()))
    old = workspaces.find(app, args.name)
    before = Workspace(*old[2:6]) if old else Workspace(".")
    given = Workspace(args.folder, args.command, args.description, args.alias and tuple(args.alias))
    workspace = before._replace(**{k: v for k, v in given._asdict().items() if v is not None})
    row = workspaces.add(app, args.name, workspace, replace=args.replace)
    _tell(args, row, f"Registered {row.name}, in {paths.short(row.folder)}.")


def _list(args: argparse.Namespace, app: App) -> None:
    """List the workspaces, the other tmux sessions and the candidates."""
    workspaces.first_run(app)
    rows = workspaces.rows(app)
    if args.json:
        output.say_json([_as_json(row) for row in rows])
    elif rows:
        output.table(["NAME", "STATE", "FOLDER", "COMMAND", "DESCRIPTION"], [*map(_cells, rows)])
    else:
        output.notice("There is no workspace yet. Add one with `forkmux workspace add NAME`.")


def _start(args: argparse.Namespace, app: App) -> None:
    """Start its tmux session in the background."""
    from forkmux.workflows.workspaces import sessions

    pane = sessions.start(app, args.name)
    row = workspaces.require(app, args.name)
    _tell(args, row, f"{row.name} is running. Attach with: {pane.attach_command()}")


def _remove(args: argparse.Namespace, app: App) -> None:
    """Drop a registration. The folder and the tmux session stay."""
    row = workspaces.remove(app, args.name)
    _tell(args, row, f"Dropped {row.name}. Its folder stays.")


def _tell(args: argparse.Namespace, row: Row, line: str) -> None:
    if args.json:
        output.say_json(_as_json(row))
    else:
        output.say(line)


def _as_json(row: Row) -> dict[str, object]:
    return {**row._asdict(), "state": row.state}


def _cells(row: Row) -> list[cells.Cell]:
    name = row.name + f" ({', '.join(row.aliases)})" * bool(row.aliases)
    state = row.state + ", not saved" * (row.kind is workspaces.Kind.SESSION)
    about = [one_line(row.command or "", 30), one_line(row.description, 50)]
    return [name, (state, _STYLES[row.state]), paths.short(row.folder), *about]
