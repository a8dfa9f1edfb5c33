"""Starting an agent for the user: in a new tmux session if it opens a conversation, else here."""

import os
from collections.abc import Sequence

from forkmux.core import App
from forkmux.model import ForkmuxError
from forkmux.store.config import LARGEST, Config
from forkmux.system import files, paths, processes, programs, tmux


def start_agent(app: App, name: str | None, arguments: Sequence[str]) -> None:
    """Does not return if the agent runs in place."""
    if name:
        app = _despite_a_broken_config(app)
    # Not the call's, to which Python adds LC_CTYPE under LANG=C.
    environ = processes.Process(app.call.pid).environ()
    agent = app.agents.get(name or app.config.default_agent, environ)
    agent.require_installed()
    argv = [*agent.command, *arguments]
    in_place = app.call.environ.get("TMUX") or not app.call.has_terminal
    if in_place or not agent.flags.is_interactive(arguments):
        programs.become(argv, agent.environ)
    if not programs.which("tmux"):
        app.notice(f"tmux is not installed, so {agent.name} starts here, where it cannot fork.")
        programs.become(argv, agent.environ)

    from forkmux.core.runs import focus, panes

    cwd = app.call.cwd
    session = f"{os.path.basename(agent.name)}-{os.path.basename(cwd)}"
    pane = panes.open_program(app, argv, agent.environ, cwd, session)
    try:
        focus.go_to(app, pane)
    except tmux.TmuxError:
        if pane.fresh():
            raise
        app.notice(f"{agent.name} ended at once.")


def _despite_a_broken_config(app: App) -> App:
    """Through the alias, a typing mistake in it would break every script that runs the agent."""
    try:
        _ = app.config
    except ForkmuxError as error:
        if b"providers" in files.start(paths.config_file(), LARGEST):
            raise  # the name may stand for another command, or another account
        app.notice(f"forkmux: {error.cause} Going on without it.")
        return App(app.call, Config())
    return app
