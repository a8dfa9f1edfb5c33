"""`forkmux` with no verb: the dashboard, or the way to a workspace or a conversation."""

from collections.abc import Sequence

from forkmux.cli import output
from forkmux.core import App
from forkmux.model import UsageError
from forkmux.model.verbs import NAMES, meant_by
from forkmux.workflows.workspaces import sessions, workspaces


def run(arguments: Sequence[str], app: App) -> None:
    if arguments:
        _attach(arguments, app)
        return
    from forkmux.tui import dashboard

    workspaces.first_run(app)
    dashboard.show()


def _attach(arguments: Sequence[str], app: App) -> None:
    name, *others = arguments
    if others:
        cause = f"{name[:100]!r} is not a command, and `forkmux NAME` takes nothing more."
        hint = meant_by(name) or workspaces.suggestion(name, NAMES)
        raise UsageError(cause, hint or "See `forkmux --help`.")
    if command := sessions.attach(app, name):
        output.say(f"Attach with: {command}")
