"""Starting an agent for the user: in a new tmux session if it opens a conversation, else here."""

import os
from collections.abc import Sequence

from forkmux.core.app import App
from forkmux.model.errors import ForkmuxError
from forkmux.store.config import Config
from forkmux.system import paths, processes, programs
from forkmux.system.tmux import TmuxError


def start_agent(
    app: App, name: str | None, arguments: Sequence[str], *, has_terminal: bool
) -> None:
    """Does not return if the agent runs in place."""
    if name:
        _survive_a_broken_config(app)
    # Not os.environ, to which Python adds LC_CTYPE under LANG=C.
    agent = app.agents.get(name or app.config.default_agent, processes.myself().environ())
    agent.require_installed()
    argv = [*agent.command, *arguments]
    if os.environ.get("TMUX") or not has_terminal or not agent.is_interactive(arguments):
        programs.become(argv, agent.environ)
    if not programs.which("tmux"):
        app.report(f"tmux is not installed, so {agent.name} starts here, where it cannot fork.")
        programs.become(argv, agent.environ)

    from forkmux.core.runs import focus, panes

    cwd = os.getcwd()
    session = f"{os.path.basename(agent.name)}-{os.path.basename(cwd)}"
    pane = panes.open_program(app, argv, agent.environ, cwd, session)
    try:
        focus.go_to(app, pane)
    except TmuxError:
        if pane.fresh():
            raise
        app.report(f"{agent.name} ended at once.")


def _survive_a_broken_config(app: App) -> None:
    """Through the alias, a typing mistake in it would break every script that runs the agent."""
    try:
        _ = app.config
    except ForkmuxError as error:
        if b"providers" in paths.config_file().read_bytes():
            raise  # the name may stand for another command, or another account
        app.report(f"forkmux: {error.cause} Going on without it.")
        app.config = Config()
