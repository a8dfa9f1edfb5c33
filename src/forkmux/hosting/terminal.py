"""Giving the terminal of ssh to a fork's pane, or to a command in its worktree."""

from typing import NoReturn

from forkmux.core import App
from forkmux.core.hosts import requests
from forkmux.hosting import login
from forkmux.hosting.reporting import fork_of, state_of
from forkmux.model import ForkmuxError
from forkmux.system import programs
from forkmux.workflows.project import inside


def attach(app: App, request: requests.Attach) -> NoReturn:
    state = state_of(app, request.id)
    if (pane := state.pane) is None:
        raise ForkmuxError(f"{state.name} has closed.", "Jump to it again.")
    pane.server.chain(
        ["select-window", "-t", f"{pane.session}:{pane.window}"],
        ["select-pane", "-t", pane.id],
        # The window of the other machine is this fork's, and should close with it.
        ["set-option", "-t", pane.session, "detach-on-destroy", "on"],
    )
    environ = dict(app.call.environ)
    if not _is_known(environ.get("TERM", "")):  # as tmux-256color is not on older systems
        environ["TERM"] = "screen-256color"
    program, *arguments = pane.attach_argv()
    app.close()
    programs.become([program, "-u", *arguments], environ)


def execute(app: App, request: requests.Exec) -> NoReturn:
    inside.become(login.logged_in(app), fork_of(app, request.id), request.argv)


def _is_known(terminal: str) -> bool:
    import curses

    try:
        curses.setupterm(terminal)
    except curses.error:
        return False
    return True
