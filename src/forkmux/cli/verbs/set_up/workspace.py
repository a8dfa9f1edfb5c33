"""Name a folder, with a start command and a tmux session.

`forkmux NAME` attaches to a workspace, and starts it if need be. The command is
run by sh, as written.

examples:
  forkmux workspace add api ~/projects/api --command codex --alias a
  forkmux workspace list
"""

from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.present.workspaces import as_json, registered, table
from forkmux.workflows.workspaces import sessions, workspaces

HAS_JSON = False  # each action has it


def configure(parser: Parser) -> None:
    actions = parser.add_actions(_add, _list, _start, _remove)
    for action in ("add", "start", "remove"):
        actions[action].add_argument("name", metavar="NAME")
    _configure_add(actions["add"])


def _configure_add(parser: Parser) -> None:
    about = "default: that of the session or candidate called NAME, else this one"
    parser.add_argument("folder", metavar="FOLDER", nargs="?", help=about)
    parser.add_argument("--command", metavar="CMD", help="default: your `default_agent`")
    parser.add_argument("--description", metavar="TEXT")
    parser.add_argument("--alias", action="append", metavar="NAME", help="may be repeated")
    parser.add_argument("--replace", action="store_true", help="change one that exists")


def run(args: Args, app: App) -> object:
    return args.action(args, app)


def _add(args: Args, app: App) -> Report:
    """Register a workspace."""
    fields = {"folder": args.folder, "command": args.command, "description": args.description}
    fields["aliases"] = args.alias and tuple(args.alias)
    given = {key: value for key, value in fields.items() if value is not None}
    row = workspaces.register(app, args.name, given, replace=args.replace)
    return Report(as_json(row), [registered(row)])


def _list(args: Args, app: App) -> Report:
    """List the workspaces, the other tmux sessions and the candidates."""
    workspaces.first_run(app)
    rows = workspaces.rows(app)
    return Report([as_json(row) for row in rows], [table(rows)])


def _start(args: Args, app: App) -> Report:
    """Start its tmux session in the background."""
    pane = sessions.start(app, args.name)
    row = workspaces.require(app, args.name)
    return Report(as_json(row), [f"{row.name} is running. Attach with: {pane.attach_command()}"])


def _remove(args: Args, app: App) -> Report:
    """Drop a registration. The folder and the tmux session stay."""
    row = workspaces.remove(app, args.name)
    return Report(as_json(row), [f"Dropped {row.name}. Its folder stays."])
