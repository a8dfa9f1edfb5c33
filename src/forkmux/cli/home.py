"""`forkmux` with no verb: the dashboard, or the way to a workspace or a conversation."""

from collections.abc import Sequence

from forkmux.cli import output, parser, verbs
from forkmux.core.app import App
from forkmux.model.errors import UsageError
from forkmux.model.verbs import NAMES
from forkmux.workflows.workspaces import workspaces


def run(arguments: Sequence[str], app: App) -> int:
    if arguments:
        _attach(arguments, app)
    elif output.has_terminal():
        from forkmux.tui import dashboard

        workspaces.first_run(app)
        dashboard.show()
    else:
        verbs.load("ls").run(parser.for_verb("ls", "forkmux").parse_args([]), app)
    return 0


def _attach(arguments: Sequence[str], app: App) -> None:
    from forkmux.workflows.workspaces import sessions

    name, *others = arguments
    if others:
        raise UsageError(
            f"{name[:100]!r} is not a command, and `forkmux NAME` takes nothing more.",
            workspaces.suggestion(name, NAMES) or "See `forkmux --help`.",
        )
    if command := sessions.attach(app, name, NAMES):
        output.say(f"Attach with: {command}")
